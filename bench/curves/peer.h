// The same scalar multiplication by OpenSSL or AWS-LC.
#pragma once

#include "rows.h"
#include "work.h"

namespace limbsmith {

// From bytes to bytes. The point is ignored for a fixed base, and for a curve other than ours,
// which takes a multiple of its base point instead.
Work LibraryWork(const curve_row& row, const Bytes& scalar, const Bytes& point);

}  // namespace limbsmith

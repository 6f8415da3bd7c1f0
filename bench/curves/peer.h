// The same operation by OpenSSL or AWS-LC.
#pragma once

#include "rows.h"
#include "work.h"

namespace limbsmith {

// From bytes to bytes. The point is ignored for a fixed base, and for a curve other than ours,
// which takes a multiple of its base point instead.
Work LibraryWork(const curve_row& row, const Bytes& scalar, const Bytes& point);

// By AWS-LC, from the encoded key to the verdict. `size` is that of each half of the signature.
Work LibraryVerification(const curve_row& row, const signed_message& given, size_t size);

}  // namespace limbsmith

// The same scalar multiplication by OpenSSL or AWS-LC.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "rows.h"

namespace limbsmith {

using Bytes = std::vector<uint8_t>;

struct PeerWork {
  std::function<void()> run;  // empty if the library or the curve is missing
  Bytes result;
};

// One multiplication, to affine coordinates. The point is ignored for a fixed base, and for a
// curve other than the row's own, which takes a multiple of its base point instead.
PeerWork PrepareWork(const curve_row& row, const Bytes& scalar, const Bytes& point);

}  // namespace limbsmith

// Cyclic rings by their definition, one coefficient at a time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/ring_table.h"

namespace limbsmith {

using Element = std::vector<uint8_t>;  // as it lies in memory

// What the op gives for its output r or s. The inputs are a, b, c and d, in that order.
Element RingAnswer(const ring_table& ring, const std::string& op, char output,
                   const std::vector<Element>& inputs);

}  // namespace limbsmith

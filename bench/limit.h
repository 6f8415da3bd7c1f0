// The multiplier's limit: multiply instructions, with nothing between them.
#pragma once

#include <string>

#include "pairs.h"

namespace limbsmith {

// A call of the loop is one lane's share of so many. It is empty if the kind is, as for C.
Loop Limit(const std::string& kind, size_t multiplies, size_t lanes = 1);

}  // namespace limbsmith

// What each op must compute.
#pragma once

#include "kernel.h"

namespace limbsmith {

struct Expected {
  std::vector<Number> outputs;  // in argument order; empty where they are unspecified
  std::optional<int> returned = std::nullopt;
  bool up_to_squaring = false;  // `outputs` holds the square of the result, as either root will do
};

// `inputs` are the meanings of the arguments that are read, in order.
// Throws Failure for an op that has no oracle.
Expected Evaluate(const Kernel& kernel, const std::vector<Number>& inputs);

// Whether the op or its oracle costs hundreds of multiplications.
bool IsSlow(const std::string& op);

}  // namespace limbsmith

// One call of a kernel, with everything that its contract promises checked.
#pragma once

#include <functional>

#include "kernel.h"

namespace limbsmith {

// One entry for each argument. Those that are not read are ignored.
using Operands = std::vector<Limbs>;

// The buffer of each argument. Arguments with the same number get the same pointer.
using Aliasing = std::vector<size_t>;

// Makes the call itself, in place of a plain one.
using Caller = std::function<int(kernel_function, const CallArguments&, size_t count)>;

Aliasing SeparateBuffers(const Kernel& kernel);

// Returns the outputs, each at its argument's index. Throws Failure if an input is outside the
// contract, if an output or the returned value is wrong or out of bounds, or if any other byte in
// or near the buffers changed. Buffers take turns to touch an unmapped page on either side.
Operands CheckedCall(const Kernel& kernel, const Operands& operands, const Aliasing& aliasing,
                     const Caller& caller = nullptr);

// The meanings of the arguments that are read, as the oracle takes them.
std::vector<Number> InputMeanings(const Kernel& kernel, const Operands& operands);

}  // namespace limbsmith

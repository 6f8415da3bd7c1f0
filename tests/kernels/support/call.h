// Calls a kernel whose signature is known only at run time. Every supported ABI passes a pointer
// and a uint32 alike, in one register or stack slot, so the number of arguments is all that varies.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "kernel_table.h"

namespace limbsmith {

constexpr size_t kMaxArguments = 32;
using CallArguments = std::array<uintptr_t, kMaxArguments>;

// Makes the same call `times` times, and returns the last result: noise, for a void function.
int Call(kernel_function function, const CallArguments& arguments, size_t count, size_t times = 1);

}  // namespace limbsmith

// Calls a kernel whose signature is known only at run time. Every supported ABI passes a pointer
// and a uint32 alike, in one register or stack slot, so the number of arguments is all that varies.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernel_table.h"

namespace limbsmith {

constexpr size_t kMaxArguments = 32;
using CallArguments = std::array<uintptr_t, kMaxArguments>;

// Makes the same call `times` times, and returns the last result: noise, for a void function.
int Call(kernel_function function, const CallArguments& arguments, size_t count, size_t times = 1);

// Where a host's function takes the op's arguments. The default is one by one, as they are.
class Passing {
 public:
  Passing() = default;
  explicit Passing(const table_kernel& row);

  // Rearranges the arguments in place, and returns how many there are now.
  size_t Apply(CallArguments& arguments, size_t count) const;
  bool has_words_by_value() const;

 private:
  struct Parameter {
    size_t argument;
    int word;
    size_t word_bytes;
  };
  std::vector<Parameter> parameters_;
};

}  // namespace limbsmith

// A kernel with its operands, ready to be called in a tight loop.
#pragma once

#include <cstdint>
#include <vector>

#include "contender.h"
#include "support/call.h"

namespace limbsmith {

enum class Mode {
  kLatency,     // in place, r = r * b: each result is the next call's first operand
  kThroughput,  // r = a * b: no call reads what another wrote
};

// is_zero has no result to feed back, and cswap cannot help feeding its own.
bool Supports(const table_kernel& row, Mode mode);

class Workload {
 public:
  Workload(const Contender& contender, Mode mode);
  void Run(size_t calls) const;

 private:
  struct Slot {
    bool is_pointer;
    uintptr_t value;  // an offset into the memory, or a uint32
  };

  kernel_function function_;
  Passing passing_;
  std::vector<Slot> slots_;
  std::vector<unsigned char> memory_;
};

}  // namespace limbsmith

// Stops before each instruction of one call.
#pragma once

#include <functional>

#include "machine.h"

namespace limbsmith {

struct Step {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t x18;             // 0 on the other targets
  bool follows_gap = false;  // instructions that were seen before may have run again, unseen
};

// Calls abi_trampoline. The observer runs in a signal handler, on a stack of its own.
// x86-64 has a trap flag, and passes over a call that has no branch and was seen at the same depth.
// On Arm each instruction is swapped for an undefined one until it is reached, so a loop is seen
// only on its first pass.
void CallStepping(Registers& registers, void (*function)(),
                  const std::function<void(const Step&)>& observer);

}  // namespace limbsmith

// One call, with everything that the calling convention asks of it checked.
#pragma once

#include "machine.h"
#include "support/call.h"

namespace limbsmith {

// Returns what the function does, or throws Failure. Afterwards, the registers that it must keep,
// the stack pointer and the caller's frame are as they were. With `step`, before every instruction
// too: the stack pointer is aligned, nothing lives below it, x18 is untouched, and the system's
// unwinder recovers the caller's registers. 32-bit Arm has no unwinder for DWARF at run time.
int WatchedCall(const Convention& convention, kernel_function function,
                const CallArguments& arguments, size_t count, bool step);

}  // namespace limbsmith

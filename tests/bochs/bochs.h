// Calls a function of this very program on an emulated Tiger Lake, which has AVX-512 with IFMA and
// VPCLMULQDQ. Only the call is emulated: whatever prepares and checks it runs at full speed.
//
// The guest borrows each page of this process when it first touches it, at the same address, and
// keeps its copy. So code and constants need no loading, and an unmapped page faults there as here.
#ifndef LIMBSMITH_BOCHS_H
#define LIMBSMITH_BOCHS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Memory that is copied to the guest before a call, and back after it.
struct bochs_region {
  void* start;
  size_t size;
};

// Whether there is a Bochs to start.
int bochs_is_installed(void);

// Gives NULL, or why the call did not finish. The first call starts Bochs, which ends with this
// process. The function may take up to 32 pointers and integers, and must make no system call.
const char* bochs_call(void (*function)(void), const uintptr_t* arguments, size_t argument_count,
                       const struct bochs_region* regions, size_t region_count, int* result);

#ifdef __cplusplus
}
#endif

#endif

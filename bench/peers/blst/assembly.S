// The assembly that server.c calls.
#if defined(__x86_64__)
#define __ADX__ 1
#endif
#include "blst/build/assembly.S"

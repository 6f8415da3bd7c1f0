// blst, as its own build configures it for a CPU with ADX. It has no 32-bit assembly.
#if defined(__x86_64__)
#define __ADX__ 1
#elif !defined(__aarch64__)
#define __BLST_NO_ASM__ 1
#endif
#include "blst/src/server.c"

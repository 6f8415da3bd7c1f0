// OpenSSL's x86-64 assembly looks for PCLMULQDQ in this copy of CPUID's first leaf.
#include <cpuid.h>

__attribute__((visibility("hidden"))) unsigned OPENSSL_ia32cap_P[16];

__attribute__((constructor)) static void ask_the_cpu(void) {
  unsigned eax, ebx;
  __get_cpuid(1, &eax, &ebx, &OPENSSL_ia32cap_P[1], &OPENSSL_ia32cap_P[0]);
}

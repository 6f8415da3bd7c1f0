#include "limit.h"

#include <map>
#include <string>

namespace limbsmith {
namespace {

// Each turn issues sixteen multiplies, none of which reads another's result.
#define LIMBSMITH_TURNS(text, after, ...)                          \
  [](size_t turns) {                                               \
    for (; turns > 0; --turns) asm volatile(text ::: __VA_ARGS__); \
    asm volatile(after ::: __VA_ARGS__);                           \
  }
#define LIMBSMITH_REPEATED(text) ".rept 16\n" text "\n.endr"

#if defined(__x86_64__)
#define LIMBSMITH_VECTOR(text, after)                                                              \
  LIMBSMITH_TURNS(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" text "\n.endr", after, "xmm0", \
                  "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
                  "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
#define LIMBSMITH_AVX(name, file) \
  LIMBSMITH_VECTOR(name " %%" file "\\n, %%" file "\\n, %%" file "\\n", "vzeroupper")
#endif

// By the names that scripts/multiplies.py gives.
const std::map<std::string, void (*)(size_t)> kMultipliers = {
#if defined(__x86_64__)
    {"mul",
     LIMBSMITH_TURNS(LIMBSMITH_REPEATED("mov %%rsi, %%rax\nmul %%rsi"), "", "rax", "rdx", "cc")},
    {"vpmuludq256", LIMBSMITH_AVX("vpmuludq", "ymm")},
    {"vpmuludq512", LIMBSMITH_AVX("vpmuludq", "zmm")},
    {"ifma256", LIMBSMITH_AVX("vpmadd52luq", "ymm")},
    {"ifma512", LIMBSMITH_AVX("vpmadd52luq", "zmm")},
    {"pclmul128", LIMBSMITH_VECTOR("pclmulqdq $0, %%xmm\\n, %%xmm\\n", "")},
    {"pclmul256", LIMBSMITH_AVX("vpclmulqdq $0,", "ymm")},
    {"pclmul512", LIMBSMITH_AVX("vpclmulqdq $0,", "zmm")},
#elif defined(__aarch64__)
    {"umulh",
     LIMBSMITH_TURNS(LIMBSMITH_REPEATED("mul x9, x0, x0\numulh x10, x0, x0"), "", "x9", "x10")},
    {"neon", LIMBSMITH_TURNS(LIMBSMITH_REPEATED("umull v0.2d, v1.2s, v1.2s"), "", "v0")},
    {"pmull8", LIMBSMITH_TURNS(LIMBSMITH_REPEATED("pmull v0.8h, v1.8b, v1.8b"), "", "v0")},
    {"pmull64",
     LIMBSMITH_TURNS(".arch_extension aes\n" LIMBSMITH_REPEATED("pmull v0.1q, v1.1d, v1.1d"), "",
                     "v0")},
#elif defined(__arm__)
    {"umull", LIMBSMITH_TURNS(LIMBSMITH_REPEATED("umull r2, r3, r0, r0"), "", "r2", "r3")},
    {"neon",
     LIMBSMITH_TURNS(".fpu neon\n" LIMBSMITH_REPEATED("vmull.u32 q0, d2, d2"), "", "d0", "d1")},
    {"pmull8",
     LIMBSMITH_TURNS(".fpu neon\n" LIMBSMITH_REPEATED("vmull.p8 q0, d2, d2"), "", "d0", "d1")},
#endif
};

}  // namespace

Loop Limit(const std::string& kind, size_t multiplies, size_t lanes) {
  const auto found = kMultipliers.find(kind);
  if (found == kMultipliers.end()) return nullptr;
  return [run = found->second, multiplies, lanes](size_t calls) {
    run((calls * multiplies / lanes + 8) / 16);
  };
}

}  // namespace limbsmith

#include "cpu_features.h"

#include <sys/auxv.h>

#include <map>

#include "failure.h"

namespace limbsmith {
namespace {

std::map<std::string, bool> DetectFeatures() {
#if defined(__x86_64__)
  // Clang 14's builtin does not know ADX: CPUID leaf 7, bit 19 of ebx.
  unsigned eax = 7, ebx, ecx = 0, edx;
  asm("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
  return {
      {"adx", __builtin_cpu_supports("bmi2") && (ebx >> 19 & 1)},
      {"avx", __builtin_cpu_supports("avx")},
      {"avx2", __builtin_cpu_supports("avx2")},
      {"avx512bw", __builtin_cpu_supports("avx512bw")},
      {"avx512dq", __builtin_cpu_supports("avx512dq")},
      {"avx512f", __builtin_cpu_supports("avx512f")},
      {"avx512ifma", __builtin_cpu_supports("avx512ifma")},
      {"avx512vl", __builtin_cpu_supports("avx512vl")},
      {"bmi1", __builtin_cpu_supports("bmi")},
      {"bmi2", __builtin_cpu_supports("bmi2")},
      {"fma", __builtin_cpu_supports("fma")},
      {"pclmulqdq", __builtin_cpu_supports("pclmul")},
      {"sse2", true},
      {"sse4_1", __builtin_cpu_supports("sse4.1")},
      {"ssse3", __builtin_cpu_supports("ssse3")},
      {"vpclmulqdq", __builtin_cpu_supports("vpclmulqdq")},
  };
#elif defined(__aarch64__)
  const unsigned long hwcap = getauxval(AT_HWCAP);
  return {{"asimd", hwcap >> 1 & 1}, {"neon", hwcap >> 1 & 1}, {"pmull", hwcap >> 4 & 1}};
#elif defined(__arm__)
  return {{"neon", getauxval(AT_HWCAP) >> 12 & 1}, {"pmull", getauxval(AT_HWCAP2) >> 1 & 1}};
#else
  return {};
#endif
}

}  // namespace

std::optional<std::string> MissingFeature(const std::vector<std::string>& features) {
  static const std::map<std::string, bool> present = DetectFeatures();
  for (const std::string& feature : features) {
    const auto found = present.find(feature);
    if (found == present.end()) throw Failure("add feature " + feature + " to cpu_features.cc");
    if (!found->second) return feature;
  }
  return std::nullopt;
}

}  // namespace limbsmith

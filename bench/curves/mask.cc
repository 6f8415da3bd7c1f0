#include "mask.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>

namespace limbsmith {
namespace {

struct Group {
  std::vector<std::string> starts;  // of the features' names
  unsigned long long bits;          // of CPUID's leaf 7: ebx, and above it ecx
};

#if defined(__x86_64__)
constexpr unsigned long long kAvx512 = 0x5842'dc230000;
const std::map<std::string, Group> kGroups = {
    {"avx512", {{"avx512"}, kAvx512}},
    {"avx2", {{"avx2", "avx512", "vpclmulqdq"}, kAvx512 | 0x600'00000020}},
    {"adx", {{"adx", "bmi2"}, 0x80100}},
};
#else
const std::map<std::string, Group> kGroups;
#endif
constexpr const char* kVariable = "OPENSSL_ia32cap";

std::vector<std::string> masked;

}  // namespace

bool Mask(const std::string& names, char** argv) {
  unsigned long long bits = 0;
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, ',');) {
    const auto found = kGroups.find(name);
    if (found == kGroups.end()) {
      std::fprintf(stderr, "Cannot mask %s. Only x86-64's avx512, avx2 and adx can be masked.\n",
                   name.c_str());
      return false;
    }
    masked.insert(masked.end(), found->second.starts.begin(), found->second.starts.end());
    bits |= found->second.bits;
  }
  char wanted[32];
  std::snprintf(wanted, sizeof wanted, ":~0x%llx", bits);
  const char* present = std::getenv(kVariable);
  if (bits == 0 || (present && std::string(present) == wanted)) return true;
  setenv(kVariable, wanted, 1);
  execv("/proc/self/exe", argv);
  std::perror("Cannot start again with the peers' features masked");
  return false;
}

bool IsAnyMasked(const std::vector<std::string>& features) {
  for (const std::string& feature : features) {
    for (const std::string& start : masked) {
      if (feature.rfind(start, 0) == 0) return true;
    }
  }
  return false;
}

}  // namespace limbsmith

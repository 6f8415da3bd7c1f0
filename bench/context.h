// What the JSON of every benchmark says of its run.
#pragma once

#include <benchmark/benchmark.h>

namespace limbsmith {

inline void DescribeRun(bool is_emulated) {
  benchmark::AddCustomContext("format", "1");
  benchmark::AddCustomContext("emulated", is_emulated ? "true" : "false");
#if defined(__x86_64__)
  benchmark::AddCustomContext("arch", "x86_64");
#elif defined(__aarch64__)
  benchmark::AddCustomContext("arch", "aarch64");
#else
  benchmark::AddCustomContext("arch", "armv7");
#endif
}

}  // namespace limbsmith

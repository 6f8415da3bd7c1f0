// What the JSON of every benchmark says of its run.
#pragma once

#include <benchmark/benchmark.h>

#include <string>

#include "cycle_clock.h"
#include "machine.h"
#include "samples.h"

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

inline void DescribeTimedRun(int cpu, const CycleClock& clock) {
  DescribeRun(false);
  benchmark::AddCustomContext("core", CoreName(cpu));
  benchmark::AddCustomContext("cycles", clock.method());
  benchmark::AddCustomContext("governor", Governor(cpu));
  benchmark::AddCustomContext("throttling", Throttling(cpu));
  benchmark::AddCustomContext("pairs", std::to_string(kPairs));
}

// The same for the screen.
inline std::string Conditions(int cpu, const CycleClock& clock) {
  return "core: " + CoreName(cpu) + "\ncycles: " + clock.method() + "\ngovernor: " + Governor(cpu) +
         "; throttling: " + Throttling(cpu) + "\n";
}

}  // namespace limbsmith

#include "timed.h"

#include <benchmark/benchmark.h>

#include <cstdio>

#include "counters.h"
#include "machine.h"
#include "race.h"

namespace limbsmith {
namespace {

// Google Benchmark's own loop gives the time columns. The cycles and ratios come from the race.
constexpr double kLoopSeconds = 0.005;
constexpr size_t kCallsPerBatch = 100;

const char* Name(Mode mode) { return mode == Mode::kLatency ? "latency" : "throughput"; }

void Time(benchmark::State& state, const Contender& contender, Mode mode, const CycleClock& clock,
          Scores& scores) {
  if (const auto& reason = WhySkipped(contender)) {
    state.SkipWithError(("skipped, " + *reason).c_str());
    return;
  }
  const Workload workload(contender, mode);
  while (state.KeepRunningBatch(kCallsPerBatch)) workload.Run(kCallsPerBatch);
  const Score& score = scores[&contender][Name(mode)] = Race(contender, mode, clock);
  SetCounters(state, "cycles", "", score);
  state.counters["spread"] = score.spread;
  Describe(state, contender);
}

}  // namespace

int RunTimed() {
  const int cpu = PinToCurrentCpu();
  const CycleClock clock;
  DescribeRun(false);
  benchmark::AddCustomContext("core", CoreName(cpu));
  benchmark::AddCustomContext("cycles", clock.method());
  benchmark::AddCustomContext("governor", Governor(cpu));
  benchmark::AddCustomContext("throttling", Throttling(cpu));
  benchmark::AddCustomContext("pairs", std::to_string(kPairs));

  Scores scores;
  for (const Contender& contender : Contenders()) {
    for (Mode mode : {Mode::kLatency, Mode::kThroughput}) {
      if (!Supports(*contender.row, mode)) continue;
      const auto time = [&, mode](benchmark::State& state) {
        Time(state, contender, mode, clock, scores);
      };
      benchmark::RegisterBenchmark((contender.name + "/" + Name(mode)).c_str(), time)
          ->MinTime(kLoopSeconds);
    }
  }
  const int count = static_cast<int>(benchmark::RunSpecifiedBenchmarks());
  if (scores.empty()) return count;

  std::printf(
      "\nCore cycles an element. A ratio is the rival's latency over this row's, as the median of "
      "%d\n"
      "interleaved pairs: above 1 is faster. Rows that reduce their result fully do more work.\n",
      kPairs);
  PrintRanking(scores, {{"latency", true}, {"throughput", false}});
  std::printf("\ncore: %s\ncycles: %s\ngovernor: %s\nthrottling: %s\n", CoreName(cpu).c_str(),
              clock.method().c_str(), Governor(cpu).c_str(), Throttling(cpu).c_str());
  return count;
}

}  // namespace limbsmith

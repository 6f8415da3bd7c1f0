#include "timed.h"

#include <benchmark/benchmark.h>

#include <cstdio>

#include "context.h"
#include "counters.h"
#include "machine.h"
#include "progress.h"
#include "race.h"
#include "summary.h"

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
  SetNoise(state, score);
  Describe(state, contender);
}

}  // namespace

int RunTimed(const Options& options) {
  const int cpu = PinToCurrentCpu();
  const CycleClock clock;
  DescribeTimedRun(cpu, clock);

  Scores scores;
  size_t selected = 0;
  for (const Contender& contender : Contenders()) {
    for (Mode mode : {Mode::kLatency, Mode::kThroughput}) {
      if (!Supports(*contender.row, mode)) continue;
      const auto time = [&, mode](benchmark::State& state) {
        Time(state, contender, mode, clock, scores);
      };
      const std::string name = contender.name + "/" + Name(mode);
      benchmark::RegisterBenchmark(name.c_str(), time)->MinTime(kLoopSeconds);
      selected += Matches(options.filter, name);
    }
  }
  Progress progress(selected);
  const int count =
      static_cast<int>(benchmark::RunSpecifiedBenchmarks(options.has_format ? nullptr : &progress));
  if (scores.empty()) return count;

  const std::vector<Measure> measures = {{"latency", true}, {"throughput", false}};
  const std::string conditions = Conditions(cpu, clock);
  SaveRanking(options.ranking,
              conditions +
                  "\nCore cycles an element. A ratio is the rival's latency over "
                  "this row's, as the median of the\nundisturbed among " +
                  std::to_string(kPairs) +
                  " interleaved pairs: above 1 is faster. Rows that reduce fully do more work.\n" +
                  Ranking(scores, measures));
  std::printf(
      "\nWhat dispatch chooses on this CPU, in core cycles. A ratio above 1 is a win.\n%s%s",
      Summary(scores, measures).c_str(), conditions.c_str());
  return count;
}

}  // namespace limbsmith

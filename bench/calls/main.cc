// Races the functions that entrants.h lists. Under an emulator, it only checks their results.
// It takes Google Benchmark's flags.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "columns.h"
#include "context.h"
#include "counters.h"
#include "entrants.h"
#include "pairs.h"
#include "progress.h"

namespace limbsmith {
namespace {

class Silent : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

// All share each round, so every row's pairs are spread over the whole run.
std::vector<Score> Race(const std::vector<Entrant>& entrants, const CycleClock& clock) {
  const auto batch = [&](const Runner& runner) { return Batch(runner.run, clock); };
  std::vector<Record> records;
  for (const Entrant& entrant : entrants) {
    Record& record = records.emplace_back(batch(entrant), clock);
    for (const Runner& rival : entrant.rivals) record.AddRival(rival.team, batch(rival));
  }
  Progress progress(kPairs);
  for (int round = 0; round < kPairs; ++round) {
    progress.Step("rounds");
    for (Record& record : records) record.AddRound();
  }
  progress.Finalize();
  std::vector<Score> scores;
  for (const Record& record : records) scores.push_back(record.Summary());
  return scores;
}

Row Figures(const Entrant& entrant, const Score& score) {
  Row row = {entrant.name, Format("%.0f", score.cost), Format("%.0f%%", 100 * score.undisturbed)};
  for (const auto& [team, ratio] : score.ratios)
    row.insert(row.end(), {team, Format("%.2fx", ratio)});
  return row;
}

std::vector<size_t> Ranked(const std::vector<Entrant>& entrants, const std::vector<Score>& scores) {
  std::vector<size_t> order(entrants.size());
  std::iota(order.begin(), order.end(), 0);
  for (auto first = order.begin(); first != order.end();) {
    const std::string& contest = entrants[*first].contest;
    const auto end = std::find_if(first, order.end(),
                                  [&](size_t at) { return entrants[at].contest != contest; });
    if (!contest.empty())
      std::sort(first, end, [&](size_t x, size_t y) { return scores[x].cost < scores[y].cost; });
    first = end;
  }
  return order;
}

void RunTimed(const std::vector<Entrant>& entrants) {
  const int cpu = PinToCurrentCpu();
  const CycleClock clock;
  DescribeTimedRun(cpu, clock);
  const std::vector<Score> scores = Race(entrants, clock);
  std::vector<Row> rows = {{"", "cycles", "quiet", "peer", "ratio"}};
  std::string sides = "lrrlr";
  for (const size_t at : Ranked(entrants, scores)) {
    // Google Benchmark's own loop gives only the time columns.
    const auto report = [&, at](benchmark::State& state) {
      for (auto _ : state) entrants[at].run(1);
      SetCounters(state, "cycles", "", scores[at]);
      SetNoise(state, scores[at]);
    };
    benchmark::RegisterBenchmark(entrants[at].name.c_str(), report)
        ->Iterations(10)
        ->Unit(benchmark::kMicrosecond);
    rows.push_back(Figures(entrants[at], scores[at]));
    while (sides.size() < rows.back().size()) sides += "lr";
  }
  Silent silent;
  benchmark::RunSpecifiedBenchmarks(&silent, ".");
  std::printf("\n%s, in core cycles. A ratio above 1 is a win.\n%s%s", kSubject,
              Aligned(rows, sides).c_str(), Conditions(cpu, clock).c_str());
}

}  // namespace
}  // namespace limbsmith

int main(int argc, char** argv) {
  using namespace limbsmith;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  const std::string filter = benchmark::GetBenchmarkFilter();
  const std::vector<Entrant> entrants = Entrants(filter);
  if (entrants.empty()) {
    std::fprintf(stderr, "No NAME/OP/BACKEND that runs here matches %s\n", filter.c_str());
    return 2;
  }
  for (const Entrant& entrant : entrants) {
    if (const std::string other = Disagreement(entrant); !other.empty()) {
      std::fprintf(stderr, "FAILED: %s differs from %s\n", entrant.name.c_str(), other.c_str());
      return 1;
    }
  }
  IsEmulated() ? void(std::puts("EMULATED, so nothing is timed.")) : RunTimed(entrants);
  return 0;
}

#include "emulated.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "context.h"
#include "counters.h"
#include "summary.h"
#include "support/call.h"
#include "support/cpu_features.h"
#include "support/kernel.h"

// The tracer finds a kernel's instructions between this function's first and its return address.
extern "C" __attribute__((noinline)) int limbsmith_traced_call(
    kernel_function function, const limbsmith::CallArguments& arguments, size_t count) {
  const int result = limbsmith::Call(function, arguments, count);
  asm volatile("");  // keeps the call from becoming a jump
  return result;
}

namespace limbsmith {
namespace {

using Figures = std::map<std::string, std::map<std::string, double>>;  // by kernel, then measure

// A constant-time kernel runs the same instructions on zeros as on anything, and zeros keep GMP
// out of the log.
void CallOnZeros(const table_kernel& row) {
  std::vector<std::vector<uint64_t>> buffers;
  CallArguments arguments{};
  size_t count = 0;
  for (; row.arguments[count]; ++count) {
    const table_argument& argument = *row.arguments[count];
    const bool by_value = std::strcmp(argument.type, "uint32") == 0;
    arguments.at(count) =
        by_value ? 1 : reinterpret_cast<uintptr_t>(buffers.emplace_back(argument.words).data());
  }
  count = Passing(row).Apply(arguments, count);
  limbsmith_traced_call(row.function, arguments, count);
}

Figures ReadFigures(const std::string& path, std::vector<Measure>& measures) {
  Figures figures;
  std::ifstream file(path);
  std::string kernel, measure, figure;
  while (std::getline(file, kernel, '\t') && std::getline(file, measure, '\t') &&
         std::getline(file, figure)) {
    const auto& all = Contenders();
    const auto named =
        std::find_if(all.begin(), all.end(), [&](auto& c) { return c.name == kernel; });
    figures[kernel][measure] = std::stod(figure) / (named == all.end() ? 1 : named->row->lanes);
    if (std::none_of(measures.begin(), measures.end(),
                     [&](auto& m) { return m.name == measure; })) {
      measures.push_back({measure, true});
    }
  }
  return figures;
}

void Report(benchmark::State& state, const Contender& contender, Figures& figures, Scores& scores) {
  if (const auto& reason = WhySkipped(contender)) {
    state.SkipWithError(("skipped, " + *reason).c_str());
    return;
  }
  while (state.KeepRunning()) state.SetIterationTime(0);
  Describe(state, contender);
  auto& known = scores[&contender];
  for (const auto& [measure, cost] : figures[contender.name]) {
    Score& score = known[measure] = {cost, {}};
    for (const auto& [team, members] : Rivals(contender)) {
      for (const Contender* rival : members) {
        const auto& theirs = figures[rival->name];
        if (theirs.count(measure)) score.Compare(team, theirs.at(measure) / cost);
      }
    }
    SetCounters(state, measure, measure + " ", score);
  }
}

// The usual table's time columns would only mislead.
class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

}  // namespace

void TraceOps(const std::vector<std::string>& ops) {
  for (const Contender& contender : Contenders()) {
    const table_kernel& row = *contender.row;
    if (std::find(ops.begin(), ops.end(), row.op) == ops.end()) continue;
    if (!row.function || MissingFeature(SplitWords(row.features))) continue;
    std::printf("%s %p\n", contender.name.c_str(), reinterpret_cast<void*>(row.function));
    CallOnZeros(row);
  }
}

int RunEmulated(const Options& options) {
  std::vector<Measure> measures;
  Figures figures = ReadFigures(options.figures, measures);
  DescribeRun(true);
  benchmark::AddCustomContext("cycles", "none measured; those named modelled are llvm-mca's");
  Scores scores;
  for (const Contender& contender : Contenders()) {
    const auto report = [&](benchmark::State& state) { Report(state, contender, figures, scores); };
    benchmark::RegisterBenchmark((contender.name + "/emulated").c_str(), report)
        ->Iterations(1)
        ->UseManualTime();
  }
  SilentReporter silent;
  const int count = static_cast<int>(benchmark::RunSpecifiedBenchmarks(&silent));
  if (scores.empty()) return count;

  // Modelled cycles say more about speed than a count does, so they order the rows.
  std::stable_partition(measures.begin(), measures.end(),
                        [](const Measure& measure) { return measure.name != "instructions"; });
  std::string legend = "EMULATED: nothing was timed. Each kernel was checked against GMP.\n";
  if (measures.empty()) {
    legend += "Run this program on real hardware for cycles, or `make bench` for counts.\n";
  } else if (measures[0].name != "instructions") {
    legend += "Modelled figures are llvm-mca's cycles for one element, on a Neoverse core.\n";
  } else {
    legend += "Instructions are those executed for one element.\n";
  }
  SaveRanking(options.ranking,
              legend + "A ratio is the rival's figure over this row's: above 1 is better.\n" +
                  Ranking(scores, measures));
  std::printf("\nWhat dispatch chooses on the emulated CPU. A ratio above 1 is a win.\n%s%s",
              Summary(scores, measures).c_str(), legend.c_str());
  return count;
}

}  // namespace limbsmith

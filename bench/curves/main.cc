// Races whole operations on curves, which are named CURVE/OP/BACKEND. Under an emulator, it only
// checks their results. It takes Google Benchmark's flags, and:
//   --without=NAMES    see mask.h
//   --brief            shows only the fastest back ends
#include <benchmark/benchmark.h>

#include <cstdio>
#include <sstream>
#include <string>

#include "context.h"
#include "counters.h"
#include "entrants.h"
#include "limit.h"
#include "mask.h"
#include "progress.h"
#include "screen.h"

namespace limbsmith {
namespace {

struct Flags {
  std::string filter, without;
  bool is_brief = false, has_format = false;
  std::vector<char*> others;

  Flags(int argc, char** argv) {
    for (int at = 0; at < argc; ++at) {
      const std::string flag = argv[at], name = flag.substr(0, flag.find('=') + 1);
      if (name == "--without=") {
        without = flag.substr(name.size());
      } else if (flag == "--brief") {
        is_brief = true;
      } else {
        if (name == "--benchmark_filter=") filter = flag.substr(name.size());
        has_format |= name == "--benchmark_format=";
        others.push_back(argv[at]);
      }
    }
  }
};

class Silent : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

bool AllAgree(const std::vector<Entrant>& entrants) {
  bool agree = true;
  for (const Entrant& entrant : entrants) {
    entrant.work.run();
    for (const Runner& rival : entrant.rivals) rival.work.run();
    const std::string other = entrant.Disagreement();
    if (other.empty()) continue;
    std::fprintf(stderr, "FAILED: %s differs from %s\n", entrant.name().c_str(), other.c_str());
    agree = false;
  }
  return agree;
}

void ListChecks(const std::vector<Entrant>& entrants) {
  std::puts("EMULATED, so nothing is timed.");
  for (const Entrant& entrant : entrants) {
    for (const Runner& rival : entrant.rivals) {
      if (rival.row == entrant.row || rival.row->is_other_curve) continue;
      std::printf("%s agrees with %s\n", entrant.name().c_str(), rival.row->backend);
    }
  }
}

Loop Repeated(const Work& work) {
  return [run = work.run](size_t calls) {
    for (; calls > 0; --calls) run();
  };
}

// One kind after another, as a ladder in lanes is followed by a scalar inversion.
Loop LimitOf(const curve_row& row) {
  std::istringstream words(row.multiplies);
  std::vector<Loop> loops;
  std::string kind;
  for (size_t count; words >> kind >> count;) loops.push_back(Limit(kind, count));
  if (loops.empty()) return nullptr;
  return [loops](size_t calls) {
    for (const Loop& loop : loops) loop(calls);
  };
}

// All share each round, so every row's pairs are spread over the whole run.
Results Race(const std::vector<Entrant>& entrants, const CycleClock& clock) {
  std::vector<Record> records;
  for (const Entrant& entrant : entrants) {
    Record& record = records.emplace_back(Batch(Repeated(entrant.work), clock), clock);
    for (const Runner& rival : entrant.rivals) {
      if (rival.row != entrant.row) record.AddRival(rival.team, {Repeated(rival.work), clock});
    }
    if (const Loop limit = LimitOf(*entrant.row)) record.AddRival(kLimit, {limit, clock});
  }
  Progress progress(kPairs);
  for (int round = 0; round < kPairs; ++round) {
    progress.Step("rounds of whole operations");
    for (Record& record : records) record.AddRound();
  }
  progress.Finalize();
  Results results;
  for (size_t at = 0; at < entrants.size(); ++at) {
    Score& score = results.emplace_back(&entrants[at], records[at].Summary()).second;
    for (const Runner& rival : entrants[at].rivals) {
      if (rival.row == entrants[at].row) score.Compare(rival.team, 1);
    }
  }
  return results;
}

void RunTimed(const std::vector<Entrant>& entrants, const Flags& flags) {
  const int cpu = PinToCurrentCpu();
  const CycleClock clock;
  DescribeTimedRun(cpu, clock);
  if (!flags.without.empty()) benchmark::AddCustomContext("without", flags.without);
  Results results;
  for (size_t at = 0; at < entrants.size(); ++at) {
    // Google Benchmark's own loop gives only the time columns.
    const auto report = [&, at](benchmark::State& state) {
      if (results.empty()) results = Race(entrants, clock);
      const auto& [entrant, score] = results[at];
      for (auto _ : state) entrant->work.run();
      SetCounters(state, "cycles", "", score);
      SetNoise(state, score);
      if (!entrant->missing.empty()) state.SetLabel("not raced: " + entrant->missing);
    };
    benchmark::RegisterBenchmark(entrants[at].name().c_str(), report)
        ->Iterations(10)
        ->Unit(benchmark::kMicrosecond);
  }
  Silent silent;
  benchmark::RunSpecifiedBenchmarks(flags.has_format ? nullptr : &silent, ".");
  if (results.empty() || flags.has_format) return;
  std::fputs(Screen(results, flags.is_brief).c_str(), stdout);
  if (!flags.without.empty()) std::printf("masked: %s\n", flags.without.c_str());
  if (!flags.is_brief) std::fputs(Conditions(cpu, clock).c_str(), stdout);
}

}  // namespace
}  // namespace limbsmith

int main(int argc, char** argv) {
  using namespace limbsmith;
  Flags flags(argc, argv);
  if (!Mask(flags.without, argv)) return 2;
  int count = static_cast<int>(flags.others.size());
  benchmark::Initialize(&count, flags.others.data());
  if (benchmark::ReportUnrecognizedArguments(count, flags.others.data())) return 2;
  const std::vector<Entrant> entrants = Entrants(flags.filter);
  if (entrants.empty()) {
    std::fprintf(stderr, "No CURVE/OP/BACKEND that runs here matches %s\n", flags.filter.c_str());
    return 2;
  }
  if (!AllAgree(entrants)) return 1;
  IsEmulated() ? ListChecks(entrants) : RunTimed(entrants, flags);
  return 0;
}

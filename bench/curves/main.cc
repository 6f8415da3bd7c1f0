// Races whole scalar multiplications. Each benchmark is CURVE/OP/BACKEND, and each counter other
// than `cycles` and `spread` is the median ratio of a rival's time to its own, over pairs that take
// turns. Under an emulator, it only checks the results against the peers'.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <iterator>
#include <random>
#include <sstream>
#include <string>

#include "context.h"
#include "cycle_clock.h"
#include "machine.h"
#include "peer.h"
#include "samples.h"
#include "support/cpu_features.h"

namespace limbsmith {
namespace {

bool any_wrong = false;

template <class Ours, class Theirs>
double Ratio(const CycleClock& clock, const Ours& ours, const Theirs& theirs) {
  std::vector<double> ratios;
  for (int pair = 0; pair < kPairs; ++pair) {
    ratios.push_back(PairRatio(
        pair, [&] { return clock.Ticks(ours); }, [&] { return clock.Ticks(theirs); }));
  }
  return Median(ratios);
}

// One row's operands, and its peer's work on the same.
class Multiplication {
 public:
  explicit Multiplication(const curve_row& row)
      : scalar_(row.scalar_bytes), point_(row.base, row.base + row.point_bytes), out_(point_) {
    std::mt19937 random(1);
    for (uint8_t& byte : scalar_) byte = static_cast<uint8_t>(random());
    scalar_[0] = 0;  // below the order, which peers treat better
    By(row)();
    point_ = out_;
    By(row)();
    peer = PrepareWork(row, scalar_, point_);
    is_checked = peer.run && row.is_same_curve;
    is_wrong = is_checked && peer.result != out_;
    any_wrong |= is_wrong;
  }

  std::function<void()> By(const curve_row& row) {
    return [this, &row] {
      row.fixed ? row.fixed(out_.data(), scalar_.data())
                : row.variable(out_.data(), scalar_.data(), point_.data());
    };
  }

  PeerWork peer;
  bool is_checked, is_wrong;

 private:
  Bytes scalar_, point_, out_;
};

void Race(benchmark::State& state, const curve_row& row, const CycleClock& clock) {
  Multiplication work(row);
  if (work.is_wrong) return state.SkipWithError("its result differs from the peer's");
  const auto ours = work.By(row);
  std::vector<double> cycles;
  for (auto _ : state) cycles.push_back(clock.Ticks(ours) * clock.CyclesPerTick());
  state.counters["cycles"] = Undisturbed(cycles);
  state.counters["spread"] = Spread(cycles);
  if (work.peer.run) {
    state.counters[row.peer] = Ratio(clock, ours, work.peer.run);
  } else if (*row.peer) {
    state.SetLabel(std::string("not raced: ") + row.peer + " is missing");
  }
  if (row.rival >= 0)
    state.counters["unshared"] = Ratio(clock, ours, work.By(curve_rows[row.rival]));
}

std::string NameOf(const curve_row& row) {
  return std::string(row.curve) + "/" + row.op + "/" + row.backend;
}

bool CanRun(const curve_row& row) {
  std::istringstream features(row.features);
  return !MissingFeature({std::istream_iterator<std::string>(features), {}});
}

void CheckOnly() {
  std::puts("EMULATED, so nothing is timed.");
  for (size_t at = 0; at < curve_row_count; ++at) {
    const curve_row& row = curve_rows[at];
    if (!CanRun(row)) continue;
    const Multiplication work(row);
    if (!work.is_checked) continue;
    const char* verdict = work.is_wrong ? "DIFFERS from" : "agrees with";
    std::printf("%s %s %s\n", NameOf(row).c_str(), verdict, row.peer);
  }
}

}  // namespace
}  // namespace limbsmith

int main(int argc, char** argv) {
  using namespace limbsmith;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  if (IsEmulated()) {
    CheckOnly();
    return any_wrong;
  }
  DescribeRun(false);
  benchmark::AddCustomContext("core", CoreName(PinToCurrentCpu()));
  const CycleClock clock;
  benchmark::AddCustomContext("cycles", clock.method());
  for (size_t at = 0; at < curve_row_count; ++at) {
    const curve_row& row = curve_rows[at];
    if (!CanRun(row)) continue;
    benchmark::RegisterBenchmark(NameOf(row).c_str(), [&](auto& state) { Race(state, row, clock); })
        ->Iterations(kPairs)
        ->Unit(benchmark::kMicrosecond);
  }
  return benchmark::RunSpecifiedBenchmarks() == 0 ? 2 : any_wrong;
}

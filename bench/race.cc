#include "race.h"

#include <algorithm>

namespace limbsmith {
namespace {

// Long enough to hide the clock and a cold cache, and short enough to fall between interrupts.
constexpr double kBatchCycles = 60000;

double Quantile(std::vector<double> samples, double fraction) {
  std::sort(samples.begin(), samples.end());
  return samples[static_cast<size_t>(fraction * (samples.size() - 1))];
}

class Batch {
 public:
  Batch(const Contender& contender, Mode mode, const CycleClock& clock)
      : workload_(contender, mode), clock_(clock) {
    const double rate = clock.CyclesPerTick();
    for (int refinement = 0; refinement < 3; ++refinement) {
      const double cycles = std::min({TicksPerCall(), TicksPerCall(), TicksPerCall()}) * rate;
      calls_ = static_cast<size_t>(std::max(1.0, kBatchCycles / std::max(cycles, 2.0)));
    }
  }

  double TicksPerCall() const {
    workload_.Run(1);  // the contender before may have had the instruction cache
    return clock_.Ticks([&] { workload_.Run(calls_); }) / calls_;
  }

 private:
  Workload workload_;
  const CycleClock& clock_;
  size_t calls_ = 4;
};

double MedianRatio(const Batch& ours, const Batch& theirs) {
  std::vector<double> ratios;
  for (int pair = 0; pair < kPairs; ++pair) {
    // Each side goes first in turn, so that drift favours neither.
    const double first = (pair % 2 ? ours : theirs).TicksPerCall();
    const double second = (pair % 2 ? theirs : ours).TicksPerCall();
    ratios.push_back(pair % 2 ? second / first : first / second);
  }
  return Quantile(ratios, 0.5);
}

// All who do the same work take turns, so that one table's rows meet the same disturbances. Those
// only add cycles, so the lower quartile is nearer the truth than the median. The minimum would
// instead pick out the batch whose calibration was disturbed.
std::map<const Contender*, double> CyclesOfAllLike(const Contender& contender, Mode mode,
                                                   const CycleClock& clock) {
  std::map<const Contender*, Batch> batches;
  for (const Contender& other : Contenders()) {
    if (!other.DoesTheSameAs(contender) || WhySkipped(other)) continue;
    batches.try_emplace(&other, other, mode, clock);
  }
  std::map<const Contender*, std::vector<double>> samples;
  for (int round = 0; round < kPairs; ++round) {
    for (const auto& [other, batch] : batches) {
      samples[other].push_back(batch.TicksPerCall() * clock.CyclesPerTick());
    }
  }
  std::map<const Contender*, double> cycles;
  for (const auto& [other, all] : samples) cycles[other] = Quantile(all, 0.25);
  return cycles;
}

double Cycles(const Contender& contender, Mode mode, const CycleClock& clock) {
  static std::map<Mode, std::map<const Contender*, double>> known;
  if (!known[mode].count(&contender)) known[mode].merge(CyclesOfAllLike(contender, mode, clock));
  return known[mode].at(&contender);
}

}  // namespace

Score Race(const Contender& contender, Mode mode, const CycleClock& clock) {
  const Batch ours(contender, mode, clock);
  Score score{Cycles(contender, mode, clock), {}};
  for (const auto& [team, members] : Rivals(contender)) {
    for (const Contender* rival : members) {
      score.Compare(team, MedianRatio(ours, Batch(*rival, mode, clock)));
    }
  }
  return score;
}

}  // namespace limbsmith

#include "pairs.h"

#include <algorithm>

namespace limbsmith {
namespace {

// Long enough to hide the clock and a cold cache, and short enough to fall between interrupts.
constexpr double kBatchCycles = 60000;
// So long a call hides even a cache that is wholly cold.
constexpr double kLongCallCycles = 2e6;

}  // namespace

Batch::Batch(Loop loop, const CycleClock& clock, size_t elements)
    : loop_(std::move(loop)), clock_(clock) {
  const double rate = clock.CyclesPerTick();
  for (int refinement = 0; refinement < 3; ++refinement) {
    const double cycles = std::min({TicksPerCall(), TicksPerCall(), TicksPerCall()}) * rate;
    calls_ = static_cast<size_t>(std::max(1.0, kBatchCycles / std::max(cycles, 2.0)));
    warms_up_ = cycles < kLongCallCycles;
  }
  elements_ = elements;
}

double Batch::TicksPerCall() const {
  if (warms_up_) loop_(1);  // the contender before may have had the caches
  return clock_.Ticks([&] { loop_(calls_); }) / (calls_ * elements_);
}

void Record::AddRival(const std::string& team, Batch theirs) {
  rivals_.push_back({team, std::move(theirs), {}});
}

void Record::AddRound() {
  const int round = static_cast<int>(cycles_.size());
  cycles_.push_back(ours_.TicksPerCall() * clock_.CyclesPerTick());
  for (Rival& rival : rivals_) {
    Pair& pair = rival.pairs.emplace_back();
    PairRatio(
        round, [&] { return pair.ours = ours_.TicksPerCall(); },
        [&] { return pair.theirs = rival.batch.TicksPerCall(); });
  }
}

Score Record::Summary() const {
  Score score{Undisturbed(cycles_), {}};
  score.spread = Spread(cycles_);
  for (const Rival& rival : rivals_) {
    const Samples ratios = UndisturbedRatios(rival.pairs);
    score.Compare(rival.team, Median(ratios));
    score.undisturbed = std::min(score.undisturbed, 1.0 * ratios.size() / rival.pairs.size());
  }
  return score;
}

}  // namespace limbsmith

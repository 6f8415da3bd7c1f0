// Timing that survives a noisy machine: short batches of two contenders take turns.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cycle_clock.h"
#include "samples.h"
#include "score.h"

namespace limbsmith {

using Loop = std::function<void(size_t calls)>;

class Batch {
 public:
  // A call with several elements is charged by the element.
  Batch(Loop loop, const CycleClock& clock, size_t elements = 1);
  double TicksPerCall() const;

 private:
  Loop loop_;
  const CycleClock& clock_;
  size_t calls_ = 1;
  size_t elements_ = 1;
  bool warms_up_ = true;
};

// One contender's samples, alone and beside each rival.
class Record {
 public:
  Record(Batch ours, const CycleClock& clock) : ours_(std::move(ours)), clock_(clock) {}

  void AddRival(const std::string& team, Batch theirs);
  void AddRound();
  Score Summary() const;

 private:
  struct Rival {
    std::string team;
    Batch batch;
    std::vector<Pair> pairs;
  };

  Batch ours_;
  const CycleClock& clock_;
  Samples cycles_;
  std::vector<Rival> rivals_;
};

}  // namespace limbsmith

// Core cycles, from the kernel's counter or else from the time that a known loop takes. The
// time-stamp counter does not tick at the core's rate, and Arm's own counter traps on a stock Pi.
#pragma once

#include <cstdint>
#include <string>

namespace limbsmith {

class CycleClock {
 public:
  CycleClock();
  ~CycleClock();
  CycleClock(const CycleClock&) = delete;
  CycleClock& operator=(const CycleClock&) = delete;

  const std::string& method() const { return method_; }

  // Cycles or nanoseconds, less the cost of asking. Only ratios mean anything without a rate.
  template <class Work>
  double Ticks(const Work& work) const {
    const uint64_t start = Now();
    work();
    return static_cast<double>(Now() - start) - overhead_;
  }

  // The rate at this moment: it changes with the core's frequency.
  double CyclesPerTick() const;

 private:
  uint64_t Now() const;

  int counter_ = -1;
  double overhead_ = 0;
  std::string method_;
};

}  // namespace limbsmith

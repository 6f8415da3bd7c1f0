#include "cycle_clock.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>

namespace limbsmith {
namespace {

constexpr int kAdditionsPerRound = 256;
constexpr int kRounds = 200;

// One cycle an addition on every supported core. The addend is a register that was loaded from
// memory, because Zen 5 and recent Intel cores fold chains of immediates.
void DependentAdditions() {
  static volatile uintptr_t opaque = 0x12345677;
  uintptr_t sum = opaque;
  const uintptr_t addend = opaque;
  for (int round = 0; round < kRounds; ++round) {
#if defined(__x86_64__)
#define LIMBSMITH_ADD "add %1, %0\n"
#else
#define LIMBSMITH_ADD "add %0, %0, %1\n"
#endif
// Spelled out, not `.rept`, so that the compiler knows how far the loop's branch must reach.
#define LIMBSMITH_TIMES_4(text) text text text text
#define LIMBSMITH_TIMES_16(text) LIMBSMITH_TIMES_4(LIMBSMITH_TIMES_4(text))
    asm volatile(LIMBSMITH_TIMES_16(LIMBSMITH_TIMES_16(LIMBSMITH_ADD))
                 : "+&r"(sum)
                 : "r"(addend)
                 : "cc");
  }
}

int OpenCycleCounter() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_HARDWARE;
  event.config = PERF_COUNT_HW_CPU_CYCLES;
  event.pinned = 1;
  event.exclude_kernel = 1;  // an ordinary user may count this much at perf_event_paranoid = 2
  event.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0));
}

}  // namespace

CycleClock::CycleClock() : counter_(OpenCycleCounter()) {
  std::string refusal = counter_ < 0 ? std::strerror(errno) : "";
  // Some hypervisors, and the small cores of hybrid CPUs, grant a counter that stands still.
  if (counter_ >= 0 && Ticks(DependentAdditions) < 0.9 * kAdditionsPerRound * kRounds) {
    close(counter_);
    counter_ = -1;
    refusal = "its counter does not count";
  }
  method_ = counter_ >= 0
                ? "perf_event_open"
                : "calibrated against dependent additions (perf_event_open: " + refusal + ")";
  double least = Ticks([] {});
  for (int i = 0; i < 200; ++i) least = std::min(least, Ticks([] {}));
  overhead_ = least;
}

CycleClock::~CycleClock() {
  if (counter_ >= 0) close(counter_);
}

uint64_t CycleClock::Now() const {
  if (counter_ < 0) {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }
  uint64_t cycles = 0;
  return read(counter_, &cycles, sizeof cycles) == sizeof cycles ? cycles : 0;
}

double CycleClock::CyclesPerTick() const {
  return counter_ >= 0 ? 1 : kAdditionsPerRound * kRounds / Ticks(DependentAdditions);
}

}  // namespace limbsmith

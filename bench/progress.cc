#include "progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace limbsmith {
namespace {

constexpr std::chrono::seconds kBetweenLines{5};
constexpr const char* kEraseLine = "\033[K";

}  // namespace

void Progress::ReportRuns(const std::vector<Run>& runs) {
  if (runs.empty() || runs[0].run_type == Run::RT_Aggregate) return;
  Step(runs[0].run_name.function_name);
}

void Progress::Step(const std::string& name) {
  ++done_;
  const bool is_terminal = isatty(STDERR_FILENO);
  const auto now = std::chrono::steady_clock::now();
  if (!is_terminal && now < next_line_) return;
  next_line_ = now + kBetweenLines;
  std::fprintf(stderr, "%s  BENCH    %zu of %zu: %.50s%c", is_terminal ? kEraseLine : "", done_,
               std::max(done_, total_), name.c_str(), is_terminal ? '\r' : '\n');
}

void Progress::Finalize() {
  if (isatty(STDERR_FILENO)) std::fputs(kEraseLine, stderr);
}

}  // namespace limbsmith

// Says on standard error how far a run has come.
#pragma once

#include <benchmark/benchmark.h>

#include <chrono>
#include <string>
#include <vector>

namespace limbsmith {

// Stands in for Google Benchmark's table. A terminal has one line, which is rewritten. A log gets
// a line every few seconds.
class Progress : public benchmark::BenchmarkReporter {
 public:
  explicit Progress(size_t total) : total_(total) {}

  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;
  void Step(const std::string& name);

 private:
  size_t total_;
  size_t done_ = 0;
  std::chrono::steady_clock::time_point next_line_;
};

}  // namespace limbsmith

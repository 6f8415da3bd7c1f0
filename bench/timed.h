#pragma once

namespace limbsmith {

// Times the benchmarks that Google Benchmark's flags select, prints the ranking, and returns how
// many ran.
int RunTimed();

}  // namespace limbsmith

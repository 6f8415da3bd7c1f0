#pragma once

#include <optional>
#include <string>
#include <vector>

namespace limbsmith {

// The first of `features` that this CPU lacks. The names are those of /proc/cpuinfo, but the CPU
// itself is asked, because under QEMU that file describes the host. Throws Failure for an unknown
// name, so that a new feature cannot turn its tests into skips.
std::optional<std::string> MissingFeature(const std::vector<std::string>& features);

}  // namespace limbsmith

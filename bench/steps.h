// What scripts/modelled.py needs to model the AVX-512 kernels on a CPU that cannot run them.
#pragma once

#include <string>

namespace limbsmith {

// For each such kernel that the filter selects, and for the assembly and the peers that do the same
// work, prints one turn of the benchmark's loop in each mode:
//   trace NAME MODE GROUP LANES lacking|own|peer
//   PC BYTES REGISTER...      for each instruction, in hex, with the registers in Intel's order
// An instruction that this CPU lacks is skipped. No branch and no address depends on its result.
void PrintSteps(const std::string& filter);

}  // namespace limbsmith

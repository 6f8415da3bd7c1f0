// What a reader needs to know about the machine to judge its figures.
#pragma once

#include <string>

namespace limbsmith {

// Keeps the process on the CPU that it is on, so that one core is measured. Returns its number.
int PinToCurrentCpu();

// Whether a user-mode emulator runs this process, even one that binfmt_misc started unasked.
bool IsEmulated();

std::string CoreName(int cpu);
std::string Governor(int cpu);
std::string Throttling(int cpu);

// The parsers behind CoreName and Throttling.
std::string CoreNameIn(const std::string& cpuinfo, int cpu);
std::string DescribePiThrottling(unsigned long flags);

}  // namespace limbsmith

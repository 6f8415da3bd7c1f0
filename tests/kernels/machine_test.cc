// The benchmark's account of the machine, on text that a Pi would give it.
#include "machine.h"

#include <gtest/gtest.h>

namespace limbsmith {
namespace {

TEST(Machine, NamesTheCoreItRunsOn) {
  const std::string cpuinfo =
      "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd03\n\n"
      "processor\t: 1\nCPU implementer\t: 0x41\nCPU part\t: 0xd08\n\n"
      "processor\t: 2\nCPU implementer\t: 0x61\nCPU part\t: 0xd08\n\n"
      "Model\t\t: Raspberry Pi 4 Model B\n";
  EXPECT_EQ(CoreNameIn(cpuinfo, 0), "Cortex-A53 (Raspberry Pi 4 Model B)");
  EXPECT_EQ(CoreNameIn(cpuinfo, 1), "Cortex-A72 (Raspberry Pi 4 Model B)");
  EXPECT_EQ(CoreNameIn(cpuinfo, 2), "implementer 0x61, part 0xd08 (Raspberry Pi 4 Model B)");
  EXPECT_EQ(CoreNameIn("", 0), "unknown");
}

TEST(Machine, DecodesThePisThrottlingFlags) {
  EXPECT_EQ(DescribePiThrottling(0), "none");
  EXPECT_EQ(DescribePiThrottling(0x50001), "under-voltage now, throttled since boot");
}

}  // namespace
}  // namespace limbsmith

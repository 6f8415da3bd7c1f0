#include "machine.h"

#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>

namespace limbsmith {
namespace {

std::string Trim(const std::string& text) {
  const size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\n") - first + 1);
}

std::string ReadFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return Trim(text.str());
}

std::string ReadCpuFile(int cpu, const char* name) {
  return ReadFile("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/" + name);
}

std::string ReadLink(const char* path) {
  char target[4096];
  const ssize_t length = readlink(path, target, sizeof target);
  return length < 0 ? "" : std::string(target, length);
}

// In hex. Kernels for the Pi 5 have no such file, and leave it to vcgencmd.
std::string PiThrottlingFlags() {
  const std::string flags = ReadFile("/sys/devices/platform/soc/soc:firmware/get_throttled");
  if (!flags.empty() || access("/usr/bin/vcgencmd", X_OK) != 0) return flags;
  char digits[17] = "";
  if (FILE* tool = popen("/usr/bin/vcgencmd get_throttled 2>/dev/null", "r")) {
    if (std::fscanf(tool, "throttled=%16s", digits) != 1) digits[0] = '\0';
    pclose(tool);
  }
  return digits;
}

}  // namespace

int PinToCurrentCpu() {
  const int cpu = sched_getcpu();
  if (cpu < 0) return 0;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  sched_setaffinity(0, sizeof only, &only);
  return cpu;
}

bool IsEmulated() {
  // QEMU makes the first link name the guest program, and leaves the second naming itself.
  const std::string guest = ReadLink("/proc/self/exe"), host = ReadLink("/proc/thread-self/exe");
  if (!host.empty() && host != guest) return true;
#if defined(__x86_64__)
  return false;
#else
  return ReadFile("/sys/devices/system/cpu/modalias").rfind("cpu:type:x86", 0) == 0;
#endif
}

std::string CoreNameIn(const std::string& cpuinfo, int cpu) {
  static const std::map<std::string, std::string> kArmParts = {
      {"0xb76", "ARM1176"},     {"0xc07", "Cortex-A7"},   {"0xc09", "Cortex-A9"},
      {"0xd03", "Cortex-A53"},  {"0xd05", "Cortex-A55"},  {"0xd07", "Cortex-A57"},
      {"0xd08", "Cortex-A72"},  {"0xd0b", "Cortex-A76"},  {"0xd0c", "Neoverse N1"},
      {"0xd40", "Neoverse V1"}, {"0xd49", "Neoverse N2"}, {"0xd4f", "Neoverse V2"},
  };
  std::map<std::string, std::string> facts;
  std::istringstream lines(cpuinfo);
  bool is_ours = false;
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string key = Trim(line.substr(0, colon)), value = Trim(line.substr(colon + 1));
    if (key == "processor") is_ours = value == std::to_string(cpu);
    if (is_ours || key == "Model") facts[key] = value;
  }
  if (facts.count("cpu family")) {
    return facts["model name"] + " (family " + facts["cpu family"] + ", model " + facts["model"] +
           ")";
  }
  if (!facts.count("CPU part")) return "unknown";
  const auto part = kArmParts.find(facts["CPU part"]);
  std::string name = "implementer " + facts["CPU implementer"] + ", part " + facts["CPU part"];
  if (facts["CPU implementer"] == "0x41" && part != kArmParts.end()) name = part->second;
  return facts.count("Model") ? name + " (" + facts["Model"] + ")" : name;
}

std::string CoreName(int cpu) { return CoreNameIn(ReadFile("/proc/cpuinfo"), cpu); }

std::string Governor(int cpu) {
  const std::string governor = ReadCpuFile(cpu, "cpufreq/scaling_governor");
  return governor.empty() ? "not reported" : governor;
}

std::string DescribePiThrottling(unsigned long flags) {
  const char* causes[] = {"under-voltage", "frequency capped", "throttled", "temperature limit"};
  std::string text;
  for (int bit = 0; bit < 4; ++bit) {
    const bool now = flags >> bit & 1, earlier = flags >> (16 + bit) & 1;
    if (!now && !earlier) continue;
    text += (text.empty() ? "" : ", ") + std::string(causes[bit]) + (now ? " now" : " since boot");
  }
  return text.empty() ? "none" : text;
}

std::string Throttling(int cpu) {
  const std::string flags = PiThrottlingFlags();
  if (!flags.empty()) return DescribePiThrottling(std::strtoul(flags.c_str(), nullptr, 16));
  const std::string events = ReadCpuFile(cpu, "thermal_throttle/core_throttle_count");
  if (events.empty()) return "not reported";
  return events == "0" ? "none" : events + " thermal events since boot";
}

}  // namespace limbsmith

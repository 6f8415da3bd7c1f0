#include "calls/entrants.h"

#include <cstring>
#include <iterator>
#include <random>
#include <regex>
#include <sstream>

#include "support/cpu_features.h"
#include "table.h"

namespace limbsmith {
namespace {

// Zero is an element in every layout, and no time depends on a value.
constexpr size_t kArguments = 6, kRoom = (1 << 15) + 448;
alignas(64) uint8_t operands[kArguments][kRoom];

void Run(const tower_function& row, size_t calls) {
  using Function = void(void*, void*, void*, void*, void*, void*);
  const auto x = operands;
  for (; calls > 0; --calls)
    reinterpret_cast<Function*>(row.function)(x[0], x[1], x[2], x[3], x[4], x[5]);
}

std::vector<uint8_t> Result(const tower_function& row) {
  std::mt19937 random(1);
  for (uint8_t* operand : operands) {
    // With its top byte clear, a coefficient is below the prime.
    for (size_t at = 0; at < row.result_bytes; ++at)
      operand[at] = (at + 1) % row.coefficient_bytes ? random() : 0;
  }
  Run(row, 1);
  std::vector<uint8_t> result(operands[0], operands[0] + row.result_bytes);
  std::memset(operands, 0, sizeof operands);
  return result;
}

Runner RunnerOf(const tower_function& row) {
  Runner runner = {row.name, row.team, [&row](size_t calls) { Run(row, calls); }, nullptr};
  if (row.result_bytes) runner.result = [&row] { return Result(row); };
  return runner;
}

}  // namespace

const char kSubject[] = "Extension fields";

std::vector<Entrant> Entrants(const std::string& filter) {
  std::vector<const tower_function*> ours, peers;
  for (auto* row = tower_functions; row < tower_functions + tower_function_count; ++row) {
    std::istringstream words(row->features);
    const std::vector<std::string> features(std::istream_iterator<std::string>(words), {});
    if (!MissingFeature(features)) (*row->team ? peers : ours).push_back(row);
  }
  std::vector<Entrant> entrants;
  for (const tower_function* row : ours) {
    if (!std::regex_search(row->name, std::regex(filter))) continue;
    Entrant& entrant = entrants.emplace_back(Entrant{RunnerOf(*row), {}, row->contest});
    for (const tower_function* peer : peers) {
      if (std::strcmp(peer->work, row->work) == 0) entrant.rivals.push_back(RunnerOf(*peer));
    }
  }
  return entrants;
}

}  // namespace limbsmith

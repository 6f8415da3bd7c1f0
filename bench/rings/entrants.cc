#include "calls/entrants.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <regex>

#include "support/cpu_features.h"
#include "support/ring_table.h"

namespace limbsmith {
namespace {

// The peers want their operands aligned, and padded with zeros. One takes scratch space.
constexpr size_t kRoom = (1 << 16) + 448;
alignas(64) uint8_t operands[5][kRoom];

struct Function {
  const ring_table* ring;
  const ring_function* row;
};

bool IsSameWork(const Function& ours, const Function& theirs) {
  const ring_table &x = *ours.ring, &y = *theirs.ring;
  return x.degree == y.degree && x.wrap == y.wrap && x.bits == y.bits &&
         std::strcmp(ours.row->op, theirs.row->op) == 0;
}

size_t Bytes(const ring_table& ring) {
  return ring.bits == 1 ? (ring.degree + 7) / 8 : 2 * ring.degree;
}

void Reduce(const ring_table& ring, uint8_t* bytes) {
  const unsigned mask = (1u << ring.bits) - 1;
  for (size_t i = 0; ring.bits > 1 && i < Bytes(ring); ++i) bytes[i] &= mask >> i % 2 * 8;
  if (ring.bits == 1 && ring.degree % 8) bytes[ring.degree / 8] &= (1 << ring.degree % 8) - 1;
}

void Prepare(const ring_table* ring) {
  std::mt19937 random(1);
  std::memset(operands, 0, sizeof operands);
  for (uint8_t* operand : operands) {
    std::generate_n(operand, Bytes(*ring), std::ref(random));
    Reduce(*ring, operand);
  }
}

void Run(const ring_function* row, size_t calls) {
  using Signature = void(void*, void*, void*, void*, void*);
  void* x[5] = {};
  for (size_t at = 0; row->arguments[at]; ++at) {
    const char name = row->arguments[at];
    x[at] = operands[name == 'r' ? 0 : name >= 'a' && name <= 'c' ? name - 'a' + 1 : 4];
  }
  for (; calls > 0; --calls)
    reinterpret_cast<Signature*>(row->function)(x[0], x[1], x[2], x[3], x[4]);
}

Runner RunnerOf(const Function& function) {
  const auto ring = function.ring;
  const auto row = function.row;
  const auto coefficients = [=] {
    Prepare(ring);
    Run(row, 1);
    Reduce(*ring, operands[0]);
    return std::vector<uint8_t>(operands[0], operands[0] + Bytes(*ring));
  };
  return {std::string(ring->name) + "/" + row->op + "/" + row->backend, ring->peer,
          [=](size_t calls) { Run(row, calls); }, coefficients};
}

}  // namespace

const char kSubject[] = "Cyclic rings";

std::vector<Entrant> Entrants(const std::string& filter) {
  std::vector<Function> ours, peers;
  for (const ring_table* ring : RingTables()) {
    for (const ring_function* row = ring->functions; row < ring->functions + ring->count; ++row) {
      if (!MissingFeature(FeaturesOf(*row))) (*ring->peer ? peers : ours).push_back({ring, row});
    }
  }
  std::vector<Entrant> entrants;
  const std::regex wanted(filter.size() > 1 ? filter : "/mul/");
  for (const Function& function : ours) {
    if (!std::regex_search(RunnerOf(function).name, wanted)) continue;
    Entrant& entrant = entrants.emplace_back(Entrant{RunnerOf(function), {}, ""});
    for (const Function& peer : peers) {
      if (IsSameWork(function, peer)) entrant.rivals.push_back(RunnerOf(peer));
    }
  }
  return entrants;
}

}  // namespace limbsmith

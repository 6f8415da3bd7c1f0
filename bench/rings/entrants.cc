#include "entrants.h"

#include <algorithm>
#include <cstring>
#include <random>
#include <regex>

#include "support/cpu_features.h"

namespace limbsmith {
namespace {

// The peers want their operands aligned, and padded with zeros. One takes scratch space.
constexpr size_t kRoom = (1 << 16) + 448;
alignas(64) uint8_t operands[5][kRoom];

bool IsSameWork(const Runner& ours, const Runner& theirs) {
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

}  // namespace

std::string Runner::name() const {
  return std::string(ring->name) + "/" + row->op + "/" + row->backend;
}

void Runner::Prepare() const {
  std::mt19937 random(1);
  std::memset(operands, 0, sizeof operands);
  for (uint8_t* operand : operands) {
    std::generate_n(operand, Bytes(*ring), std::ref(random));
    Reduce(*ring, operand);
  }
}

void Runner::Run(size_t calls) const {
  using Function = void(void*, void*, void*, void*, void*);
  void* x[5] = {};
  for (size_t at = 0; row->arguments[at]; ++at) {
    const char name = row->arguments[at];
    x[at] = operands[name == 'r' ? 0 : name >= 'a' && name <= 'c' ? name - 'a' + 1 : 4];
  }
  for (; calls > 0; --calls)
    reinterpret_cast<Function*>(row->function)(x[0], x[1], x[2], x[3], x[4]);
}

std::vector<uint8_t> Runner::Result() const {
  Prepare();
  Run(1);
  Reduce(*ring, operands[0]);
  return {operands[0], operands[0] + Bytes(*ring)};
}

std::string Entrant::Disagreement() const {
  for (const Runner& rival : rivals) {
    if (rival.Result() != Result()) return rival.name();
  }
  return "";
}

std::vector<Entrant> Entrants(const std::string& filter) {
  std::vector<Runner> ours, peers;
  for (const ring_table* ring : RingTables()) {
    for (const ring_function* row = ring->functions; row < ring->functions + ring->count; ++row) {
      if (!MissingFeature(FeaturesOf(*row))) (*ring->peer ? peers : ours).push_back({ring, row});
    }
  }
  std::vector<Entrant> entrants;
  for (const Runner& runner : ours) {
    if (!std::regex_search(runner.name(), std::regex(filter))) continue;
    Entrant& entrant = entrants.emplace_back(Entrant{runner, {}});
    std::copy_if(peers.begin(), peers.end(), std::back_inserter(entrant.rivals),
                 [&](const Runner& peer) { return IsSameWork(runner, peer); });
  }
  return entrants;
}

}  // namespace limbsmith

#pragma once

#include <benchmark/benchmark.h>

#include <cctype>
#include <string>

#include "ranking.h"

namespace limbsmith {

// As a key of the JSON: "own C" becomes own_c.
inline std::string CounterName(std::string name) {
  for (char& letter : name) letter = std::isalnum(letter) ? std::tolower(letter) : '_';
  return name;
}

inline void SetCounters(benchmark::State& state, const std::string& cost_name,
                        const std::string& ratio_prefix, const Score& score) {
  state.counters[CounterName(cost_name)] = score.cost;
  for (const auto& [team, ratio] : score.ratios) {
    state.counters[CounterName(ratio_prefix + "vs " + team)] = ratio;
  }
}

inline void SetNoise(benchmark::State& state, const Score& score) {
  state.counters["spread"] = score.spread;
  state.counters["undisturbed"] = score.undisturbed;
}

// What `make report` and `make compare` need to know of a row, beyond its name.
inline void Describe(benchmark::State& state, const Contender& contender) {
  if (contender.table->is_peer) state.counters["peer"] = 1;
}

}  // namespace limbsmith

// The full ranking: a table for each modulus and op, fastest first.
#pragma once

#include <tuple>

#include "contender.h"
#include "score.h"

namespace limbsmith {

struct Measure {
  std::string name;
  bool show_ratios;
};

using Scores = std::map<const Contender*, std::map<std::string, Score>>;  // then by measure

// How far a contender reduces, which is part of what is timed.
std::string ResultContract(const Contender& contender);

std::string CostText(const std::string& measure, double cost);

// The largest prime comes last, where the eye lands.
std::tuple<std::string, size_t, std::string> RingOrder(const kernel_table& table);

// Rows are ordered by the first measure that they have.
std::string Ranking(const Scores& scores, const std::vector<Measure>& measures);

// With no path, it picks one and says which.
void SaveRanking(const std::string& path, const std::string& text);

}  // namespace limbsmith

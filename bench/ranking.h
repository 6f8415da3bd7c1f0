// The closing tables: one for each modulus and op, fastest first.
#pragma once

#include "contender.h"

namespace limbsmith {

struct Score {
  double cost;                           // cycles or instructions
  std::map<std::string, double> ratios;  // a team's cost over this one's: above 1 is a win
  double spread = 0;  // of timed samples: their interquartile range, over the cost

  // Keeps the ratio to the team's best member.
  void Compare(const std::string& team, double ratio);
};

struct Measure {
  std::string name;
  bool show_ratios;
};

using Scores = std::map<const Contender*, std::map<std::string, Score>>;  // then by measure

// Rows are ordered by the first measure that they have.
void PrintRanking(const Scores& scores, const std::vector<Measure>& measures);

}  // namespace limbsmith

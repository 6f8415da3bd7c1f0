#pragma once

#include <algorithm>
#include <map>
#include <string>

namespace limbsmith {

inline const std::string kLimit = "limit";

struct Score {
  double cost;                           // cycles or instructions
  std::map<std::string, double> ratios;  // a team's cost over this one's: above 1 is a win
  double spread = 0;       // of timed samples: their interquartile range, over the cost
  double undisturbed = 1;  // the least share of a rival's pairs that its ratio rests on

  // Keeps the ratio to the team's best member.
  void Compare(const std::string& team, double ratio) {
    double& best = ratios.try_emplace(team, ratio).first->second;
    best = std::min(best, ratio);
  }
};

}  // namespace limbsmith

// The rows that can run here, each with its rivals.
#pragma once

#include <string>
#include <vector>

#include "rows.h"
#include "work.h"

namespace limbsmith {

inline const std::string kScalar = "scalar", kUnshared = "unshared";

struct Runner {
  const curve_row* row;
  Work work;
  std::string team;  // of a rival: its peer, kScalar or kUnshared

  std::string name() const;  // CURVE/OP/BACKEND
};

struct Entrant : Runner {
  std::vector<Runner> rivals;  // the best scalar back end is among its own
  std::string missing;         // a peer that it should have raced

  // Once all have run: the name of a rival whose result is not the same, or nothing.
  std::string Disagreement() const;
};

// Our rows whose names match the filter. All on one curve have the same operands.
std::vector<Entrant> Entrants(const std::string& filter);

}  // namespace limbsmith

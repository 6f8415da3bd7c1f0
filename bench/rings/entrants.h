// The functions of cyclic rings that run here, each with the peers that do the same.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/ring_table.h"

namespace limbsmith {

struct Runner {
  const ring_table* ring;
  const ring_function* row;

  std::string name() const;  // RING/OP/BACKEND
  // On operands that are the same for every function of its ring. Gives the coefficients.
  std::vector<uint8_t> Result() const;
  void Prepare() const;
  void Run(size_t calls) const;
};

struct Entrant : Runner {
  std::vector<Runner> rivals;

  // The name of a rival that gives another result, if there is one.
  std::string Disagreement() const;
};

// Those whose names match a regular expression.
std::vector<Entrant> Entrants(const std::string& filter);

}  // namespace limbsmith

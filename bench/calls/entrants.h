// Functions that run here, each with the peers that do the same. The benchmarks of rings, of towers
// and of languages each define what this declares.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace limbsmith {

struct Runner {
  std::string name;  // DESCRIPTION/OP/BACKEND
  std::string team;  // of a peer
  std::function<void(size_t calls)> run;
  // On operands that are the same for all that do its work. Empty if its layout is its own.
  std::function<std::vector<uint8_t>()> result;
};

struct Entrant : Runner {
  std::vector<Runner> rivals;
  std::string contest;  // neighbours that share one are listed fastest first
};

extern const char kSubject[];

// Those whose names match a regular expression. `.` stands for the usual ones.
std::vector<Entrant> Entrants(const std::string& filter);

// The name of a rival that gives another result, if there is one.
inline std::string Disagreement(const Entrant& entrant) {
  for (const Runner& rival : entrant.rivals) {
    if (entrant.result && rival.result && rival.result() != entrant.result()) return rival.name;
  }
  return "";
}

}  // namespace limbsmith

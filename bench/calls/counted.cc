// For scripts/counted.py to trace. Each function that the argument selects, and each of its rivals,
// runs once between two marks. The lines that it prints say who ran, and against whom.
#include <cstdio>
#include <set>

#include "entrants.h"

extern "C" __attribute__((noinline)) void limbsmith_traced_call() { asm volatile(""); }

int main(int argc, char** argv) {
  using namespace limbsmith;
  if (argc != 2) return 2;
  std::set<std::string> traced;
  const auto trace = [&](const Runner& runner) {
    if (!traced.insert(runner.name).second) return;
    std::printf("call %s\n", runner.name.c_str());
    limbsmith_traced_call();
    runner.run(1);
    limbsmith_traced_call();
  };
  for (const Entrant& entrant : Entrants(argv[1])) {
    const char* name = entrant.name.c_str();
    if (const std::string other = Disagreement(entrant); !other.empty())
      std::printf("differs %s %s\n", name, other.c_str());
    trace(entrant);
    std::printf("ours %s\n", name);
    for (const Runner& rival : entrant.rivals) {
      trace(rival);
      std::printf("rival %s %s %s\n", name, rival.team.c_str(), rival.name.c_str());
    }
  }
  return 0;
}

#include "race.h"

#include "baselines.h"

namespace limbsmith {
namespace {

// All who do the same work share each round. So one table's rows meet the same disturbances, and
// a row's pairs are spread over more time than most disturbances last.
std::map<const Contender*, Score> RaceAllLike(const Contender& contender, Mode mode,
                                              const CycleClock& clock) {
  std::map<const Contender*, Batch> batches;
  for (const Contender& other : Contenders()) {
    if (!other.DoesTheSameAs(contender) || WhySkipped(other)) continue;
    const Loop loop = [workload = Workload(other, mode)](size_t calls) { workload.Run(calls); };
    batches.try_emplace(&other, loop, clock, other.row->lanes);
  }
  std::map<const Contender*, Record> records;
  for (const auto& [other, batch] : batches) {
    Record& record = records.try_emplace(other, batch, clock).first->second;
    for (const auto& [team, members] : Rivals(*other)) {
      for (const Contender* rival : members) record.AddRival(team, batches.at(rival));
    }
    for (const auto& [team, loop] : Baselines(*other, mode)) record.AddRival(team, {loop, clock});
  }
  for (int round = 0; round < kPairs; ++round) {
    for (auto& record : records) record.second.AddRound();
  }
  std::map<const Contender*, Score> scores;
  for (const auto& [other, record] : records) scores.emplace(other, record.Summary());
  return scores;
}

}  // namespace

const Score& Race(const Contender& contender, Mode mode, const CycleClock& clock) {
  static std::map<Mode, std::map<const Contender*, Score>> known;
  if (!known[mode].count(&contender)) known[mode].merge(RaceAllLike(contender, mode, clock));
  return known[mode].at(&contender);
}

}  // namespace limbsmith

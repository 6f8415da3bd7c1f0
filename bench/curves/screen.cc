#include "screen.h"

#include <algorithm>
#include <map>
#include <set>

#include "columns.h"

namespace limbsmith {
namespace {

std::string Operation(const Entrant& entrant) {
  return std::string(entrant.row->curve) + "/" + entrant.row->op;
}

std::string Ratio(const Score& score, const std::string& team) {
  return score.ratios.count(team) ? Format("%.2fx", score.ratios.at(team)) : "";
}

Row Figures(const Entrant& entrant, const Score& score) {
  std::string peer, scalar;
  for (const Runner& rival : entrant.rivals) {
    if (rival.row->peer) peer = rival.team;
    if (rival.team == kScalar) scalar = rival.row->backend;
  }
  const auto limit = score.ratios.find(kLimit);
  return {entrant.row->backend,
          Format("%.0f", score.cost),
          peer,
          Ratio(score, peer),
          scalar,
          Ratio(score, kScalar),
          limit == score.ratios.end() ? "" : Format("%.0f%%", 100 * limit->second),
          Format("%.0f%%", 100 * score.undisturbed)};
}

}  // namespace

std::string Screen(Results results, bool is_brief) {
  std::map<std::string, size_t> places;
  for (const auto& result : results) places.try_emplace(Operation(*result.first), places.size());
  const auto order = [&](const auto& result) {
    return std::make_pair(places.at(Operation(*result.first)), result.second.cost);
  };
  std::sort(results.begin(), results.end(), [&](auto& a, auto& b) { return order(a) < order(b); });

  std::vector<Row> rows = {{"curve", "function", "back end", "cycles", "peer", "ratio", "scalar",
                            "ratio", "limit", "quiet"}};
  std::set<std::string> curves, operations, missing;
  for (const auto& [entrant, score] : results) {
    if (!entrant->missing.empty()) missing.insert(entrant->missing);
    const bool is_fastest = operations.insert(Operation(*entrant)).second;
    if (is_brief && !is_fastest) continue;
    const char* curve = curves.insert(entrant->row->curve).second ? entrant->row->curve : "";
    Row& row = rows.emplace_back(Row{curve, is_fastest ? entrant->row->op : ""});
    for (const std::string& figure : Figures(*entrant, score)) row.push_back(figure);
  }
  std::string text =
      std::string("\nWhole operations") + (is_brief ? " on their fastest back ends" : "") +
      ", in core cycles. A ratio above 1 is a win.\n" + Aligned(rows, "lllrlrlrrr") +
      "  limit: the time that its multiplies take alone.  quiet: undisturbed pairs.\n";
  for (const std::string& peer : missing) text += "Not raced: " + peer + ", which is missing\n";
  return text;
}

}  // namespace limbsmith

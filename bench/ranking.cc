#include "ranking.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iostream>
#include <set>

#include "columns.h"
#include "support/kernel.h"

namespace limbsmith {
namespace {

using Group = std::vector<const Contender*>;

std::string Label(const Contender& contender) {
  const std::string build = contender.table->build;
  return contender.table->name + std::string(" ") + contender.row->backend +
         (build.empty() ? "" : " (" + build + ")") + (contender.row->lanes > 1 ? ", each" : "");
}

class Table {
 public:
  Table(const Scores& scores, const std::vector<Measure>& measures, Group group)
      : scores_(scores), measures_(measures), group_(std::move(group)) {
    std::stable_sort(group_.begin(), group_.end(), [&](auto a, auto b) { return Key(a) < Key(b); });
  }

  std::string Text() const {
    const Contender& any = *group_[0];
    const auto field = Field::Make(any.table->kind, Number(any.table->modulus, 0));
    std::string text = std::string("\n") + any.row->op + (field->reduces() ? " modulo " : " of ") +
                       field->Title() + "\n";
    std::vector<Row> rows = {{"kernel"}};
    const Group shown = WithoutSlowerFallbacks();
    for (const Contender* contender : shown) rows.push_back({Label(*contender)});
    for (const Measure& measure : measures_) AddColumns(measure, shown, rows);
    rows[0].insert(rows[0].end(), {"result", "decomposition"});
    for (size_t i = 0; i < shown.size(); ++i) {
      rows[i + 1].push_back(ResultContract(*shown[i]));
      rows[i + 1].push_back(shown[i]->row->decomposition);
    }
    text += Aligned(rows, "l" + std::string(rows[0].size() - 3, 'r') + "ll");
    for (const Contender& other : Contenders()) {
      if (!other.DoesTheSameAs(any) || !WhySkipped(other)) continue;
      text += "  " + Label(other) + ": skipped, " + *WhySkipped(other) + "\n";
    }
    return text;
  }

 private:
  const Score* Find(const Contender* contender, const Measure& measure) const {
    const auto& known = scores_.at(contender);
    const auto found = known.find(measure.name);
    return found == known.end() ? nullptr : &found->second;
  }

  std::pair<size_t, double> Key(const Contender* contender) const {
    for (size_t i = 0; i < measures_.size(); ++i) {
      if (const Score* score = Find(contender, measures_[i])) return {i, score->cost};
    }
    return {measures_.size(), 0};
  }

  // A field's C fallback has several builds. The JSON keeps them all.
  Group WithoutSlowerFallbacks() const {
    Group shown;
    std::set<std::string> fields;
    for (const Contender* contender : group_) {
      if (contender->is_fallback() && !fields.insert(contender->table->name).second) continue;
      shown.push_back(contender);
    }
    return shown;
  }

  void AddColumns(const Measure& measure, const Group& shown, std::vector<Row>& rows) const {
    std::set<std::string, std::greater<>> teams;
    bool measured = false;
    for (const Contender* contender : shown) {
      const Score* score = Find(contender, measure);
      measured |= score != nullptr;
      // An unreduced product has no latency, so its throughput is what is compared.
      if (!score || !(measure.show_ratios || rows[0].size() == 1)) continue;
      for (const auto& ratio : score->ratios) teams.insert(ratio.first);
    }
    if (!measured) return;
    std::vector<std::string> order(teams.begin(), teams.end());
    std::stable_partition(order.begin(), order.end(), [](auto& team) { return team != kOwnC; });
    rows[0].push_back(measure.name);
    for (const std::string& team : order) rows[0].push_back("vs " + team.substr(0, team.find('-')));
    for (size_t i = 0; i < shown.size(); ++i) {
      const Score* score = Find(shown[i], measure);
      rows[i + 1].push_back(score ? CostText(measure.name, score->cost) : "-");
      for (const std::string& team : order) {
        const bool raced = score && score->ratios.count(team);
        rows[i + 1].push_back(raced ? Format("%.2fx", score->ratios.at(team)) : "-");
      }
    }
  }

  const Scores& scores_;
  const std::vector<Measure>& measures_;
  Group group_;
};

}  // namespace

std::string ResultContract(const Contender& contender) {
  const Kernel kernel = ParseKernel(*contender.table, *contender.row);
  const Argument& result = kernel.arguments[0];
  if (!result.is_written()) return "";
  if (!kernel.field->reduces()) return "exact";
  Number most = result.Value(*kernel.field, result.maximum);
  if (result.below) most = std::min(most, Number(*result.below - 1));
  return kernel.field->Reduce(most) == most ? "reduced" : "partly reduced";
}

std::string CostText(const std::string& measure, double cost) {
  return Format(cost >= 1000 || measure == "instructions" ? "%.0f" : "%.1f", cost);
}

std::tuple<std::string, size_t, std::string> RingOrder(const kernel_table& table) {
  return {table.kind, std::strlen(table.modulus), table.modulus};
}

std::string Ranking(const Scores& scores, const std::vector<Measure>& measures) {
  std::vector<Group> groups;
  for (const auto& scored : scores) {
    const Contender* contender = scored.first;
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const Group& g) { return g[0]->DoesTheSameAs(*contender); });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->push_back(contender);
  }
  std::stable_sort(groups.begin(), groups.end(), [](auto& a, auto& b) {
    return RingOrder(*a[0]->table) < RingOrder(*b[0]->table);
  });
  std::string text;
  for (const Group& group : groups) text += Table(scores, measures, group).Text();
  return text;
}

void SaveRanking(const std::string& path, const std::string& text) {
  const std::string name = path.empty() ? "bench.ranking.txt" : path;
  if (!(std::ofstream(name) << text << std::flush)) {
    std::cerr << text << "\nThe ranking is above, since " << name << " could not be written.\n";
  } else if (path.empty()) {
    std::cerr << "The full ranking is in " << name << "\n";
  }
}

}  // namespace limbsmith

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/study_report.hpp"

namespace twinplane {
namespace {

/// Such as "accuracy, kernel rbf".
std::string criterion(const RankedPart& ranked) {
  return std::string(metric_title(ranked.study.scoring())) + ranked.qualifier;
}

TableCell exact_cell(double number) { return {fmt::format("{}", number), {number}}; }
TableCell p_cell(double p) { return {format_p(p), {p}, p < kSignificance}; }

ReportTable ranks_table(const RankedPart& ranked) {
  ReportTable table{
      "ranks",
      "Ranks by " + criterion(ranked) + ". The best has 1, and ties share their mean.",
      {{"dataset"}}};
  table.has_summary = true;
  TableRow means{{"mean rank"}};
  for (Index m = 0; m < ranked.ranks.cols(); ++m) {
    table.columns.push_back(number_column(ranked.name(m)));
    means.push_back(number_cell(ranked.mean_ranks[m], 2));
  }
  for (Index d = 0; d < ranked.ranks.rows(); ++d) {
    TableRow& row = table.rows.emplace_back(TableRow{{ranked.study.data[ranked.data[d]].name}});
    for (const double rank : ranked.ranks.row(d)) row.push_back(exact_cell(rank));
  }
  table.rows.push_back(std::move(means));
  return mark_best(std::move(table), -1);
}

ReportTable wins_table(const RankedPart& ranked) {
  const Index methods = std::ssize(ranked.methods);
  ReportTable table{
      "win_tie_loss",
      "The data sets on which the row's method wins / ties / loses against the column's, by " +
          criterion(ranked) + '.',
      {{"method"}}};
  for (Index m = 0; m < methods; ++m) {
    table.columns.push_back({ranked.name(m), {" wins", " ties", " losses"}});
    table.rows.emplace_back(methods + 1, TableCell{"–"})[0] = {ranked.name(m)};
  }
  const auto tally = [](double wins, double ties, double losses) -> TableCell {
    return {fmt::format("{} / {} / {}", wins, ties, losses), {wins, ties, losses}, wins > losses};
  };
  for (const PairTest& pair : ranked.pairs) {
    table.rows[pair.first][pair.second + 1] = tally(pair.wins, pair.ties, pair.losses);
    table.rows[pair.second][pair.first + 1] = tally(pair.losses, pair.ties, pair.wins);
  }
  return table;
}

ReportTable friedman_table(const RankedPart& ranked) {
  const FriedmanTest& test = *ranked.friedman;
  const TableCell f = std::isinf(test.f) ? TableCell{"∞", {test.f}} : number_cell(test.f, 3);
  return {"friedman",
          fmt::format("Tests of whether the mean ranks differ{}. The critical difference is at the "
                      "level {}.",
                      ranked.qualifier, kSignificance),
          {{"test"}, number_column("statistic"), {"degrees of freedom"}, number_column("p")},
          {{{"Friedman χ²"},
            number_cell(test.chi_square, 3),
            {std::to_string(test.method_freedom)},
            p_cell(test.chi_square_p)},
           {{"Iman–Davenport F"},
            f,
            {fmt::format("{} and {}", test.method_freedom, test.error_freedom)},
            p_cell(test.f_p)},
           {{"Nemenyi critical difference"}, number_cell(test.critical_difference, 3), {}, {}}}};
}

ReportTable pairs_table(const RankedPart& ranked) {
  ReportTable table{
      "wilcoxon",
      fmt::format("Wilcoxon's two-sided signed-rank test of each pair by {}, with "
                  "Holm's correction. Bold marks a corrected p below {}, and a gap in mean "
                  "rank beyond the critical difference.",
                  criterion(ranked), kSignificance),
      {{"method"}, {"against"}}};
  for (const char* title : {"rank gap", "W", "p", "Holm p"})
    table.columns.push_back(number_column(title));
  table.keys = 2;
  for (const PairTest& pair : ranked.pairs) {
    const auto [ahead, behind] = std::ranges::minmax({pair.first, pair.second}, {},
                                                     [&](Index m) { return ranked.mean_ranks[m]; });
    TableCell gap = number_cell(ranked.mean_ranks[behind] - ranked.mean_ranks[ahead], 2);
    gap.is_best = gap.numbers[0] > ranked.friedman->critical_difference;
    table.rows.push_back({{ranked.name(ahead)},
                          {ranked.name(behind)},
                          gap,
                          exact_cell(pair.statistic),
                          {format_p(pair.p), {pair.p}},
                          p_cell(pair.holm_p)});
  }
  return table;
}

}  // namespace

std::string format_p(double p) { return p < 0.001 ? "< 0.001" : fmt::format("{:.3f}", p); }

std::vector<ReportTable> rank_tables(const RankedPart& ranked) {
  if (ranked.pairs.empty()) return {};
  if (!ranked.friedman) return {ranks_table(ranked), wins_table(ranked)};
  return {ranks_table(ranked), wins_table(ranked), friedman_table(ranked), pairs_table(ranked)};
}

}  // namespace twinplane

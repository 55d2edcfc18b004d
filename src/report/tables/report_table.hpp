#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "twinplane/study_report.hpp"

// One table, for a spreadsheet, a paper, a page and a terminal. Its text may be a user's.
namespace twinplane {

struct ReportColumn {
  std::string title{};
  /// What each of a cell's numbers adds to the title, in a spreadsheet. None in a column of text.
  std::vector<std::string> numbers{};
  bool wraps = false;

  bool is_text() const { return numbers.empty(); }
};

struct TableCell {
  std::string text{};
  std::vector<double> numbers{};  ///< Unrounded. It may have fewer than its column.
  bool is_best = false;
  Options point{};          ///< Typeset before the text.
  bool has_powers = false;  ///< Whether "2^-3" and "1e-06" in the text are powers.
  std::set<Index> notes{};  ///< Among `ReportTable::notes`, from 1.
};

using TableRow = std::vector<TableCell>;

struct ReportTable {
  std::string name{};  ///< Of its files.
  std::string caption{};
  std::vector<ReportColumn> columns{};
  std::vector<TableRow> rows{};
  bool has_summary = false;          ///< Whether the last row stands under a rule.
  std::vector<std::string> notes{};  ///< Printed below, with numbers that the cells refer to.
  Index keys = 1;                    ///< The first columns, which say what a row is of.

  bool is_summary(const TableRow& row) const { return has_summary && &row == &rows.back(); }
};

ReportColumn number_column(std::string title);
TableCell number_cell(double number, int decimals);
/// Marks the cells whose first number is their row's highest, or with a `sign` of -1 its lowest.
ReportTable mark_best(ReportTable table, double sign);

/// The Greek letter of an option that papers write as one; else its name.
std::string option_symbol(std::string_view option);
/// Such as "C=2^-3, kernel=rbf".
std::string point_text(const Options& point);

FlatTable flatten(const ReportTable& table);
std::string to_csv(const ReportTable& table);
std::string to_html(const ReportTable& table);
/// Between two tags; nothing if there are no items.
std::string html_list(std::span<const std::string> items, const std::string& start,
                      const std::string& end);
std::string to_terminal(const ReportTable& table);
/// Floats that need only booktabs. A wide or long table is split; with graphicx, a part that is
/// still too wide shrinks to the line.
std::string to_latex(const ReportTable& table);

/// A float for a document that has a table before it, and graphicx.
std::string latex_figure(const std::string& file, std::string_view caption);

}  // namespace twinplane

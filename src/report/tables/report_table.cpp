#include "report/tables/report_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <regex>

#include "compute/rows.hpp"
#include "read/csv_writer.hpp"
#include "report/text/text_report.hpp"
#include "study/statistics.hpp"

namespace twinplane {
namespace {

// pdflatex stops at a character that its fonts lack, so it gets the code point, unless CJK is
// loaded.
constexpr std::string_view kLatexCharacter =
    R"(\providecommand{\twinplanechar}[2]{\ifdefined\Umathchar#1\else)"
    R"(\ifdefined\CJKfamily#1\else{\tiny[U+#2]}\fi\fi})"
    "\n";
constexpr std::string_view kLatexFit =
    R"(\providecommand{\twinplanefit}[1]{\ifdefined\resizebox)"
    R"(\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}\else#1\fi})"
    "\n";
// Those that LaTeX's default fonts can build.
constexpr std::string_view kAccented =
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝāăćčďēěğīıłńňōőœřśşšťūůűźżžĆČĞİŁŐŒŘŚ"
    "ŞŠŰŹŻŽ";

std::string latex_character(std::string_view character) {
  // clang-format off
  static const std::map<std::string_view, std::string_view> spellings{
      {"\\", R"(\textbackslash{})"}, {"{", R"(\{)"}, {"}", R"(\})"}, {"$", R"(\$)"},
      {"&", R"(\&)"}, {"#", R"(\#)"}, {"%", R"(\%)"}, {"_", R"(\_)"}, {"^", R"(\^{})"},
      {"~", R"(\~{})"}, {"<", R"(\textless{})"}, {">", R"(\textgreater{})"}, {"|", R"(\textbar{})"},
      {"\"", R"(\texttt{"})"}, {"`", "{`}"}, {"[", "{[}"}, {"*", "{*}"}, {"–", "--"},
      {"±", R"($\pm$)"}, {"×", R"($\times$)"}, {"†", R"($^\dagger$)"}, {"∞", R"($\infty$)"},
      {"²", "$^2$"}, {"…", R"(\dots{})"}, {"α", R"($\alpha$)"}, {"β", R"($\beta$)"},
      {"γ", R"($\gamma$)"}, {"δ", R"($\delta$)"}, {"ε", R"($\varepsilon$)"}, {"θ", R"($\theta$)"},
      {"λ", R"($\lambda$)"}, {"μ", R"($\mu$)"}, {"ν", R"($\nu$)"}, {"σ", R"($\sigma$)"},
      {"χ", R"($\chi$)"}};
  // clang-format on
  if (const auto known = spellings.find(character); known != spellings.end()) {
    return std::string(known->second);
  }
  if (character.size() == 1 || kAccented.find(character) != std::string_view::npos) {
    return std::string(character);
  }
  return fmt::format(R"(\twinplanechar{{{}}}{{{:04X}}})", character, code_point(character));
}

std::string latex_text(std::string_view text) {
  std::string written;
  for (const std::string& character : characters_of(text)) {
    if (character == "-" && written.ends_with('-')) written += "{}";
    written += latex_character(character);
  }
  return written;
}

/// With the definition that its characters need.
std::string self_contained(const std::string& latex) {
  return std::string(latex.find("\\twinplanechar") == std::string::npos ? "" : kLatexCharacter) +
         latex;
}

/// How a format writes text, a power, the numbers of notes, and the best cell.
struct Markup {
  std::string (*text)(std::string_view);
  std::string_view power;
  std::string_view notes;
  std::string_view bold;
};

constexpr Markup kHtml{as_markup, "{}<sup>{}</sup>", R"(<sup class="warned">{}</sup>)",
                       "<strong>{}</strong>"};
constexpr Markup kLatex{latex_text, "${}^{{{}}}$", "$^{{{}}}$", R"(\textbf{{{}}})"};

std::string note_marks(const TableCell& cell, std::string_view format) {
  return cell.notes.empty() ? "" : fmt::format(fmt::runtime(format), fmt::join(cell.notes, ","));
}

/// With the symbols and the few digits that a paper gives a setting.
std::string symbolic(const TableCell& cell) {
  const auto item = [](const Options::value_type& option) {
    return option_symbol(option.first) + '=' + format_value(option.second, {1, 8, 3});
  };
  return joined(cell.point, ", ", item) + cell.text;
}

std::string typeset(const TableCell& cell, const Markup& markup) {
  static const std::regex kPower(R"(\b(?:2\^|([\d.]+)e(?=[-+]))([-+]?\d{1,4})\b)");
  const bool has_powers = cell.has_powers || !cell.point.empty() || !cell.numbers.empty();
  std::string rest = symbolic(cell);
  std::string written;
  for (std::smatch found; has_powers && std::regex_search(rest, found, kPower);
       rest = found.suffix().str()) {
    const std::string factor = found[1].matched && found[1] != "1" ? found.str(1) + "×" : "";
    written +=
        markup.text(found.prefix().str() + factor) +
        fmt::format(fmt::runtime(markup.power), found[1].matched ? 10 : 2, std::stoi(found[2]));
  }
  written += markup.text(rest) + note_marks(cell, markup.notes);
  return cell.is_best ? fmt::format(fmt::runtime(markup.bold), written) : written;
}

std::string plain(const TableCell& cell) { return point_text(cell.point) + cell.text; }

/// The columns of each part of a table whose parts are at most `line` wide. All have the keys.
std::vector<std::vector<Index>> split_columns(std::span<const Index> widths, Index keys,
                                              Index line) {
  std::vector<std::vector<Index>> parts;
  Index used = line;
  for (Index c = keys; c < std::ssize(widths); ++c) {
    if (used += widths[c]; used > line) {
      parts.push_back(index_range(0, keys));
      used = std::reduce(widths.begin(), widths.begin() + keys) + widths[c];
    }
    parts.back().push_back(c);
  }
  return parts;
}

/// As few parts as fit a page without shrinking, and as even as they can be.
std::vector<std::vector<Index>> page_columns(const ReportTable& table) {
  constexpr Index kLine = 75;  // In the small digits of LaTeX's article class.
  constexpr Index kColumnGap = 2;
  std::vector<Index> widths;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    Index width = display_width(table.columns[c].title);
    for (const auto& row : table.rows) width = std::max(width, display_width(symbolic(row[c])));
    widths.push_back(width + kColumnGap);
  }
  const std::size_t count = split_columns(widths, table.keys, kLine).size();
  if (count < 2 || std::ranges::any_of(table.columns, &ReportColumn::wraps))
    return {index_range(0, std::ssize(widths))};
  Index line = 0;
  while (split_columns(widths, table.keys, line).size() > count) ++line;
  return split_columns(widths, table.keys, line);
}

std::string latex_tabular(const ReportTable& table, std::span<const TableRow> rows,
                          std::span<const Index> columns) {
  const auto line = [&](const auto& cell) { return joined(columns, " & ", cell) + " \\\\\n"; };
  std::string body;
  for (const TableRow& row : rows) {
    if (table.is_summary(row)) body += "\\midrule\n";
    body += line([&](Index c) {
      const std::string cell = typeset(row[c], kLatex);
      return table.columns[c].wraps
                 ? R"(\parbox[t]{0.38\linewidth}{\raggedright )" + cell + "\\strut}"
                 : cell;
    });
  }
  return "\\smallskip\\small\\setlength{\\tabcolsep}{4pt}\n\\twinplanefit{\\begin{tabular}{" +
         joined(columns, "", [&](Index c) { return table.columns[c].is_text() ? 'l' : 'r'; }) +
         "}\n\\toprule\n" + line([&](Index c) { return latex_text(table.columns[c].title); }) +
         "\\midrule\n" + body + "\\bottomrule\n\\end{tabular}}\n";
}

}  // namespace

ReportColumn number_column(std::string title) { return {std::move(title), {""}}; }

TableCell number_cell(double number, int decimals) {
  return {std::isnan(number) ? "–" : fmt::format("{:.{}f}", number, decimals), {number}};
}

ReportTable mark_best(ReportTable table, double sign) {
  if (std::ranges::count(table.columns, false, &ReportColumn::is_text) < 2) return table;
  const auto merit = [&](const TableCell& cell) {
    return cell.numbers.empty() ? kNoScore : sign * cell.numbers[0];
  };
  for (TableRow& row : table.rows) {
    double best = -HUGE_VAL;
    for (const TableCell& cell : row) best = std::fmax(best, merit(cell));
    for (TableCell& cell : row) cell.is_best = merit(cell) >= best - kScoreTie;
  }
  return table;
}

std::string option_symbol(std::string_view option) {
  return std::string(option == "theta"   ? "θ"
                     : option == "gamma" ? "γ"
                     : option == "sigma" ? "σ"
                                         : option);
}

std::string point_text(const Options& point) {
  return joined(point, ", ",
                [](const auto& one) { return one.first + '=' + format_value(one.second); });
}

FlatTable flatten(const ReportTable& table) {
  FlatTable flat;
  for (const ReportColumn& column : table.columns) {
    if (column.numbers.empty()) flat.header.push_back(column.title);
    for (const std::string& suffix : column.numbers) flat.header.push_back(column.title + suffix);
  }
  for (const TableRow& cells : table.rows) {
    std::vector<Value>& row = flat.rows.emplace_back();
    for (std::size_t c = 0; c < cells.size(); ++c) {
      std::vector<double> numbers = cells[c].numbers;
      numbers.resize(table.columns[c].numbers.size(), kNoScore);
      if (numbers.empty()) row.emplace_back(plain(cells[c]));
      row.insert(row.end(), numbers.begin(), numbers.end());
    }
  }
  return flat;
}

std::string to_csv(const ReportTable& table) {
  const FlatTable flat = flatten(table);
  CsvWriter csv;
  for (const std::string& title : flat.header) csv.text(title);
  csv.end_row();
  for (const std::vector<Value>& row : flat.rows) {
    for (const Value& value : row) {
      value.as<double>() != nullptr ? csv.number(*value.as<double>()) : csv.text(value.to_string());
    }
    csv.end_row();
  }
  return csv.take();
}

std::string to_html(const ReportTable& table) {
  const auto cells = [&](std::string_view tag, const std::vector<std::string>& contents) {
    std::string html;
    for (std::size_t c = 0; c < contents.size(); ++c) {
      const ReportColumn& column = table.columns[c];
      const char* kind = column.wraps ? "prose" : column.is_text() ? "text" : "number";
      html += fmt::format(R"(<{0} class="{1}">{2}</{0}>)", tag, kind, contents[c]);
    }
    return html;
  };
  const auto line = [&](const TableRow& row) {
    const auto content = [](const TableCell& cell) { return typeset(cell, kHtml); };
    return fmt::format("<tr{}>{}</tr>\n", table.is_summary(row) ? R"( class="summary")" : "",
                       cells("td", texts_of(row, content)));
  };
  const auto title = [](const ReportColumn& column) { return as_markup(column.title); };
  return fmt::format(
      "<figure id=\"{}\"><figcaption>{}</figcaption>\n<div><table><thead><tr>{}</tr></thead>"
      "<tbody>\n{}</tbody></table></div>{}</figure>\n",
      as_markup(table.name), as_markup(table.caption), cells("th", texts_of(table.columns, title)),
      joined(table.rows, "", line), html_list(table.notes, R"(<ol class="problems">)", "</ol>"));
}

std::string html_list(std::span<const std::string> items, const std::string& start,
                      const std::string& end) {
  const auto line = [](const std::string& item) { return "<li>" + as_markup(item) + "</li>\n"; };
  return items.empty() ? "" : start + '\n' + joined(items, "", line) + end;
}

std::string to_terminal(const ReportTable& table) {
  const auto title = [](const ReportColumn& column) {
    return column.title + (column.is_text() ? "" : "  ");
  };
  const auto content = [](const TableCell& cell) {
    return note_marks(cell, "[{}] ") + plain(cell) + (cell.is_best ? " *" : "  ");
  };
  Cells cells{texts_of(table.columns, title)};
  for (const TableRow& row : table.rows) cells.push_back(texts_of(row, content));
  const auto numbers = std::ranges::find(table.columns, false, &ReportColumn::is_text);
  std::string notes;
  for (int number = 0; const std::string& note : table.notes)
    notes += fmt::format("  [{}] {}\n", ++number, wrap(note, 6));
  return table_text(cells, numbers - table.columns.begin()) + (notes.empty() ? "" : "\n") + notes;
}

std::string to_latex(const ReportTable& table) {
  std::string floats;
  // A float cannot break across pages.
  const std::size_t most = std::ranges::any_of(table.columns, &ReportColumn::wraps) ? 11 : 42;
  for (const std::vector<Index>& columns : page_columns(table)) {
    for (std::size_t first = 0; first == 0 || first < table.rows.size(); first += most) {
      const std::string caption = floats.empty()
                                      ? fmt::format("\\caption[]{{{}}}\n\\label{{tab:{}}}",
                                                    latex_text(table.caption), table.name)
                                      : R"(\addtocounter{table}{-1}\caption[]{Continued.})";
      const auto rows =
          std::span(table.rows).subspan(first, std::min(most, table.rows.size() - first));
      floats += fmt::format("\\begin{{table}}[!htbp]\n\\centering\n{}\n{}\\end{{table}}\n", caption,
                            latex_tabular(table, rows, columns));
    }
  }
  for (std::size_t at = 0; at < table.notes.size(); ++at) {
    floats += fmt::format(
        "\\par{{\\raggedright\\footnotesize Table~\\ref{{tab:{}}}, note {}: {}\\par}}\n",
        table.name, at + 1, latex_text(table.notes[at]));
  }
  return fmt::format("% Needs booktabs; with graphicx, a wide table shrinks to the line.\n{}{}",
                     kLatexFit, self_contained(floats));
}

std::string latex_figure(const std::string& file, std::string_view caption) {
  return self_contained(
      "\\begin{figure}[htbp]\n\\centering\n\\twinplanefit{\\includegraphics{\\detokenize{" + file +
      "}}}\n\\caption[]{" + latex_text(caption) + "}\n\\end{figure}\n");
}

}  // namespace twinplane

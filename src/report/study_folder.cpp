#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "platform/output_file.hpp"
#include "report/study_report.hpp"
#include "twinplane/error.hpp"
#include "twinplane/study_report.hpp"

namespace twinplane {
namespace {

namespace fs = std::filesystem;

constexpr std::array kFolders{"tables", "figures"};
constexpr std::array kFiles{"report.html", "study.json", "tables.tex", "fold_scores.csv"};

/// The tables and figures that the study in `folder` says it wrote.
std::vector<fs::path> listed_files(const fs::path& folder) {
  using Json = nlohmann::json;
  const Json record = Json::parse(std::ifstream(folder / "study.json"), nullptr, false);
  std::vector<fs::path> files;
  for (const Json& entry : record.contains("files") ? record["files"] : Json::array()) {
    const fs::path file = entry.is_string() ? entry.get<std::string>() : "";
    if (std::ranges::count(kFolders, file.parent_path().string()) > 0) files.push_back(file);
  }
  return files;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw FileError(fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
}

}  // namespace

void prepare_study_folder(const fs::path& folder, std::span<const std::string> inputs) {
  std::error_code ignored;
  std::vector<fs::path> written(kFiles.begin(), kFiles.end());
  written.insert(written.end(), kFolders.begin(), kFolders.end());
  const bool is_study =
      fs::is_directory(folder / kJournalFolder, ignored) || !listed_files(folder).empty();
  for (const fs::path& name : written) {
    if (is_study || !fs::exists(folder / name, ignored)) continue;
    throw OptionError(
        fmt::format("{} was not written by a study, which would replace it or write "
                    "into it; choose another folder",
                    (folder / name).string()));
  }
  std::ranges::copy(listed_files(folder), std::back_inserter(written));
  for (const fs::path& name : written) {
    for (const std::string& input : inputs) {
      if (!fs::equivalent(folder / name, input, ignored)) continue;
      throw OptionError(fmt::format(
          "the study would replace {}; copy it elsewhere, or choose another folder", input));
    }
  }
  make_folder(folder / kJournalFolder);
  for (const char* name : kFiles) require_writable(folder / name);
}

void write_study(const fs::path& folder, const Study& study) {
  const std::vector<fs::path> earlier = listed_files(folder);
  std::vector<std::string> files;
  const auto write = [&](const std::string& name, std::string_view text) {
    write_file(folder / name, text);
    files.push_back(name);
  };
  for (const char* name : kFolders) make_folder(folder / name);
  std::string document =
      "\\documentclass{article}\n\\usepackage{booktabs,graphicx}\n"
      "\\ifdefined\\pdfsuppresswarningpagegroup\\pdfsuppresswarningpagegroup=1 "
      "\\fi\n\\begin{document}\n";
  int floats = 0;
  const auto add_table = [&](const ReportTable& table) {
    write("tables/" + table.name + ".csv", to_csv(table));
    write("tables/" + table.name + ".tex", to_latex(table));
    document += "\\input{tables/" + table.name + "}\n";
  };
  const auto add_figure = [&](const ReportFigure& one) {
    write("figures/" + one.name + ".svg", render(one.drawing, FigureFormat::svg));
    if (!figure::can_render(FigureFormat::pdf)) return;
    write("figures/" + one.name + ".pdf", render(one.drawing, FigureFormat::pdf));
    document += "\\ifdefined\\includegraphics\n" +
                latex_figure(files.back(), one.drawing.title + '.') + "\\fi\n";
    // LaTeX holds back only so many floats.
    if (++floats % 6 == 0) document += "\\clearpage\n";
  };
  const std::string page =
      compose_report(study, {add_table, add_figure, [&] { document += "\\clearpage\n"; }});
  write("tables.tex", document + "\\end{document}\n");
  write("fold_scores.csv", to_csv(fold_table(study)));
  write("report.html", page);
  for (const fs::path& file : earlier) {
    std::error_code ignored;
    if (std::ranges::count(files, file.string()) == 0) fs::remove(folder / file, ignored);
  }
  write_file(folder / "study.json", study_json(study, files));
}

}  // namespace twinplane

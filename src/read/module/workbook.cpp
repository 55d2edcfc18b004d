#include "read/module/workbook.hpp"

#include <algorithm>
#include <map>

#include "platform/memory.hpp"
#include "read/formats/formats.hpp"

// Chooses a sheet, and reads it as delimited text is read.
namespace twinplane {
namespace {

struct Sheet {
  std::string name;
  std::string part;
  bool hidden = false;
};

// The parts of one type, by their ids.
std::map<std::string, std::string> find_parts(const Workbook& book, std::string_view type) {
  std::map<std::string, std::string> parts;
  const pugi::xml_document relations = book.xml("xl/_rels/workbook.xml.rels");
  for (const pugi::xml_node relation : relations.document_element()) {
    const std::string target = relation.attribute("Target").value();
    const std::string part = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    if (std::string_view(relation.attribute("Type").value()).ends_with(type))
      parts[relation.attribute("Id").value()] = part;
  }
  return parts;
}

// A workbook need not have such a part.
pugi::xml_document optional_xml(const Workbook& book, std::string_view type) {
  for (const auto& [id, part] : find_parts(book, type)) {
    if (book.has(part)) return book.xml(part);
  }
  return {};
}

std::vector<Sheet> list_sheets(const Workbook& book, pugi::xml_node root) {
  const auto parts = find_parts(book, "/worksheet");
  std::vector<Sheet> sheets;
  for (const pugi::xml_node sheet : child_named(root, "sheets")) {
    const pugi::xml_attribute id =
        sheet.find_attribute([](pugi::xml_attribute a) { return local_name(a.name()) == "id"; });
    if (!parts.contains(id.value())) continue;  // A chart.
    sheets.push_back({sheet.attribute("name").value(), parts.at(id.value()),
                      std::string_view(sheet.attribute("state").value()).ends_with("idden")});
  }
  if (sheets.empty()) book.damaged();
  return sheets;
}

// By its name, in any case, or its number. Null if there is none such.
const Sheet* choose_sheet(std::span<const Sheet> sheets, const std::string& wanted) {
  auto found = wanted.empty() ? std::ranges::find(sheets, false, &Sheet::hidden)
                              : std::ranges::find(sheets, wanted, &Sheet::name);
  if (wanted.empty() && found == sheets.end()) return sheets.data();
  if (found == sheets.end())
    found = std::ranges::find(sheets, fold(wanted), [](const Sheet& s) { return fold(s.name); });
  for (std::size_t at = 0; at < sheets.size() && found == sheets.end(); ++at) {
    if (wanted == std::to_string(at + 1)) return &sheets[at];
  }
  return found == sheets.end() ? nullptr : &*found;
}

// Whether a format such as "dd.mm.yyyy" shows a day or a year, outside quotes and brackets.
bool shows_date(std::string_view format) {
  for (std::size_t at = 0; at < format.size(); ++at) {
    const char symbol = format[at];
    if ((symbol | 0x20) == 'd' || (symbol | 0x20) == 'y') return true;
    if (symbol == '\\' || symbol == '_' || symbol == '*') ++at;
    if (symbol == '"' || symbol == '[') {
      at = std::min(format.size(), format.find(symbol == '"' ? '"' : ']', at + 1));
    }
  }
  return false;
}

void read_tables(Workbook& book, pugi::xml_node root) {
  book.counts_from_1904 = child_named(root, "workbookPr").attribute("date1904").as_bool();
  const pugi::xml_document strings = optional_xml(book, "/sharedStrings");
  for (const pugi::xml_node string : strings.document_element()) {
    if (local_name(string.name()) == "si") book.strings.push_back(rich_text(string));
  }
  const pugi::xml_document styles = optional_xml(book, "/styles");
  std::map<int, bool> is_date{{14, true}, {15, true}, {16, true}, {17, true}, {22, true}};
  for (const pugi::xml_node format : child_named(styles.document_element(), "numFmts")) {
    is_date[format.attribute("numFmtId").as_int()] =
        shows_date(format.attribute("formatCode").value());
  }
  for (const pugi::xml_node style : child_named(styles.document_element(), "cellXfs")) {
    book.date_styles.push_back(is_date[style.attribute("numFmtId").as_int()]);
  }
}

}  // namespace

Workbook::Workbook(Context& call, const InputFile& input)
    : context(call),
      input_(input),
      archive_(zip_open(input.path().c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_) damaged();
}

bool Workbook::has(const std::string& part) const {
  return zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
}

double Workbook::size_of(const std::string& part) const {
  zip_stat_t status;
  if (zip_stat(archive_.get(), part.c_str(), ZIP_FL_NOCASE, &status) != 0) damaged();
  const auto size = static_cast<double>(status.size);
  if (!unpacks_too_far(static_cast<double>(input_.size()), size)) return size;
  throw DataError(
      fmt::format("{} unpacks to {}, which is over the limit of {} times its size; save it as CSV",
                  input_.name(), format_bytes(size), kMaxUnpackRatio));
}

void Workbook::stream(const std::string& part,
                      const std::function<void(std::string_view, double)>& take) const {
  const double size = size_of(part);
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
      zip_fopen(archive_.get(), part.c_str(), ZIP_FL_NOCASE), zip_fclose);
  if (!file) damaged();
  std::string piece(std::size_t{1} << 18U, '\0');
  double done = 0;
  while (const zip_int64_t count = zip_fread(file.get(), piece.data(), piece.size())) {
    context.checkpoint();
    done += static_cast<double>(count);
    if (count < 0 || done > size) damaged();
    take(std::string_view(piece).substr(0, count), count / size);
  }
}

pugi::xml_document Workbook::xml(const std::string& part) const {
  constexpr double kTreeBytesPerByte = 8;
  context.require_memory(kTreeBytesPerByte * size_of(part), "reading " + input_.name(),
                         "save it as CSV");
  std::string text;
  stream(part, [&](std::string_view piece, double /*share*/) { text += piece; });
  pugi::xml_document document;
  constexpr unsigned kFlags = pugi::parse_default | pugi::parse_ws_pcdata_single;
  if (!document.load_buffer(text.data(), text.size(), kFlags)) damaged();
  return document;
}

void Workbook::damaged() const {
  throw DataError(fmt::format("{} is a workbook that is damaged or cut short", input_.name()));
}

std::unique_ptr<Table> open_workbook(const Source& source) {
  const auto& [context, input, options, trained] = source;
  Workbook book(context, input);
  if (!book.has("xl/workbook.xml")) {
    throw DataError(fmt::format(
        "{} is a zip archive, but no .xlsx workbook; unpack it, or save it as .xlsx or CSV",
        input.name()));
  }
  const pugi::xml_document root = book.xml("xl/workbook.xml");
  const std::vector<Sheet> sheets = list_sheets(book, root.document_element());
  const Sheet* const sheet = choose_sheet(sheets, options.sheet);
  std::vector<std::string> others;
  for (const Sheet& other : sheets) {
    if (&other != sheet) others.push_back(excerpt(other.name));
  }
  if (sheet == nullptr) {
    throw OptionError(message("{}: {} has no sheet {}; it has {}", option("sheet"), input.name(),
                              excerpt(options.sheet), join_words(others, "and")));
  }

  // Where the sheet may be the wrong one, every message names it and the others.
  const bool has_others = !others.empty() && options.sheet.empty();
  const Message choice = message("sheet {}; {} chooses among {}", excerpt(sheet->name),
                                 option("sheet"), join_words(others, "and"));
  read_tables(book, root.document_element());
  const auto [csv, decimal_points] = sheet_as_csv(
      book, sheet->part, input.name() + (has_others ? " (" + context.spell(choice) + ")" : ""));
  ReadOptions as_csv = options;
  as_csv.delimiter = ",";

  auto table = open_delimited({context, csv, as_csv, trained}, TextFile(csv, {}));
  for (const Index at : decimal_points) {
    if (at >= table->width) break;
    TableColumn& column = table->columns[at];
    if (column.style.mark == Mark::comma) column.style.mark = Mark::either;
    column.clarity = Clarity::shown;
  }
  table->row_word = "row";
  table->format = fmt::format("Excel workbook, sheet {}", excerpt(sheet->name));
  if (has_others) table->notes.push_back("read the " + choice);
  return table;
}

}  // namespace twinplane

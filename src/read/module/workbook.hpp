#pragma once

#include <zip.h>

#include <functional>
#include <memory>
#include <pugixml.hpp>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compute/context.hpp"
#include "platform/input_file.hpp"

namespace twinplane {

/// An .xlsx file, which is a zip archive of parts in XML.
class Workbook {
 public:
  Workbook(Context& call, const InputFile& input);

  bool has(const std::string& part) const;
  /// Hands over a part piece by piece, with the share of it that the piece is.
  void stream(const std::string& part,
              const std::function<void(std::string_view, double)>& take) const;
  pugi::xml_document xml(const std::string& part) const;
  [[noreturn]] void damaged() const;

  Context& context;
  // What the cells of a sheet refer to.
  std::vector<std::string> strings;
  std::vector<bool> date_styles;  ///< Whether each style shows a number as a date.
  bool counts_from_1904 = false;

 private:
  double size_of(const std::string& part) const;

  const InputFile& input_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
};

/// A name without its namespace prefix, which writers choose freely.
inline std::string_view local_name(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

inline pugi::xml_node child_named(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node child) { return local_name(child.name()) == name; });
}

/// The text of a shared or inline string, without its phonetic guide.
std::string rich_text(pugi::xml_node string);

struct SheetText {
  InputFile csv;  ///< Each row is on the line of its number.
  /// The columns with a cell such as 1.234 that is a true number, and so has no thousands mark.
  std::set<Index> decimal_points{};
};

SheetText sheet_as_csv(const Workbook& book, const std::string& part, const std::string& file);

}  // namespace twinplane

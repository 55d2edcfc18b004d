// Any bytes as the XML of a worksheet, inside a sound archive.

#include <cstdlib>
#include <filesystem>

#include "read/module/workbook.hpp"
#include "twinplane/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace twinplane;
  const std::string path = std::filesystem::temp_directory_path() / "sheet.zip";
  zip_t* writer = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  zip_file_add(writer, "sheet", zip_source_buffer(writer, bytes, size, 0), 0);
  zip_set_file_compression(writer, 0, ZIP_CM_STORE, 0);
  if (zip_close(writer) != 0) std::abort();
  Context context({.threads = 1, .memory = 500'000'000});
  const InputFile input(path, [] {});
  try {
    Workbook book(context, input);
    book.strings = {"a", "b,c"};
    book.date_styles = {false, true};
    sheet_as_csv(book, "sheet", "");
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

#include "platform/input_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "twinplane/error.hpp"

namespace twinplane {

InputFile::InputFile(const std::filesystem::path& path, const std::function<void()>& checkpoint)
    : name_(path == "-" ? "standard input" : path.string()), file_(std::make_shared<Descriptor>()) {
  *file_ = Descriptor::open_to_read(path);
  if (!file_->is_open()) fail();
  if (const auto size = file_->size()) {
    size_ = *size;
    return;
  }

  InputFile copy = scratch(name_);
  std::string piece(std::size_t{1} << 16U, '\0');
  for (std::optional<std::ptrdiff_t> count; count != 0;) {
    checkpoint();
    count = file_->read_next(piece);
    if (count.value_or(0) < 0) fail();
    copy.append(std::string_view(piece).substr(0, count.value_or(0)));
  }
  *this = std::move(copy);
}

InputFile InputFile::scratch(std::string name) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  Descriptor file = error ? Descriptor() : Descriptor::create_scratch(folder);
  if (file.is_open()) return {std::move(name), std::move(file)};
  throw FileError(fmt::format("cannot make a scratch copy of {}: {}; set TMPDIR to another folder",
                              name, error ? error.message() : system_message()));
}

void InputFile::append(std::string_view bytes) {
  if (!file_->write_all(bytes)) {
    throw FileError(
        fmt::format("cannot write a scratch copy of {}: {}; set TMPDIR to a larger disk", name_,
                    system_message()));
  }
  size_ += bytes.size();
}

std::string InputFile::first_bytes(std::size_t count) const {
  std::string bytes(std::min(count, size_), '\0');
  bytes.resize(read_at(0, bytes));
  return bytes;
}

std::size_t InputFile::read_at(std::size_t offset, std::span<char> bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::ptrdiff_t got = file_->read_at(offset + done, bytes.subspan(done));
    if (got < 0) fail();
    if (got == 0) break;
    done += got;
  }
  return done;
}

void InputFile::fail() const {
  throw FileError(fmt::format("cannot read {}: {}", name_, system_message()));
}

}  // namespace twinplane

#include "platform/output_file.hpp"

#include <fmt/core.h>

#include <cerrno>

#include "twinplane/error.hpp"

namespace twinplane {
namespace {

constexpr const char* kStandardOutput = "standard output";

namespace fs = std::filesystem;

// Unlike `canonical`, this also follows a link to a file that is yet to be made.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(const fs::path& path)
    : name_(path == "-" ? kStandardOutput : path.string()) {
  if (path.empty()) throw FileError("the name of the file to write is empty");
  // Replacing the file behind a redirection would lose what the shell has put there.
  if (auto stream = Descriptor::open_standard_stream(path)) {
    file_ = std::move(*stream);
  } else if (is_device_or_pipe(path)) {
    file_ = Descriptor::open_device(path);
  } else {
    target_ = follow_links(fs::absolute(path));
    if (std::error_code ignored; fs::is_directory(target_, ignored))
      throw FileError(fmt::format("cannot write {}: it is a folder; give a file's name", name_));
    if (is_writable(target_) || errno == ENOENT) file_ = Descriptor::create_beside(target_);
  }
  if (!file_.is_open()) fail();
}

void OutputFile::write(std::string_view bytes) {
  constexpr std::size_t kBufferBytes = std::size_t{1} << 18U;
  if (buffer_.size() + bytes.size() < kBufferBytes) {
    buffer_ += bytes;
  } else {
    if (!file_.write_all(buffer_) || !file_.write_all(bytes)) fail();
    buffer_.clear();
  }
}

void OutputFile::commit() {
  if (!file_.write_all(std::exchange(buffer_, {}))) fail();
  if (!target_.empty() && !file_.replace(target_)) fail();
}

void OutputFile::fail() const {
  const std::string reason = errno == ENOENT ? "its folder does not exist" : system_message();
  const std::string message = fmt::format("cannot write {}: {}", name_, reason);
  if (name_ == kStandardOutput) throw StandardOutputError(message);
  throw FileError(message);
}

void require_writable(const fs::path& path) {
  // Opening and closing a pipe would end its reader's input.
  if (is_device_or_pipe(path) && is_writable(path)) return;
  const OutputFile trial(path);
}

bool writes_over(const fs::path& output, const fs::path& input) {
  const std::optional<Descriptor> out = Descriptor::open_standard_stream(output);
  const Descriptor in = Descriptor::open_to_read("-");
  const fs::path target = out ? fs::path(out->path()) : output;
  std::error_code ignored;
  return fs::is_regular_file(target, ignored) &&
         fs::equivalent(target, input == "-" ? fs::path(in.path()) : input, ignored);
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace twinplane

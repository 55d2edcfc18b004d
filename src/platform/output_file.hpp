#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"
#include "twinplane/error.hpp"

namespace twinplane {

struct StandardOutputError : FileError {
  using FileError::FileError;
};

/// A file that appears whole or not at all. It is written beside its target, and takes the target's
/// place, and its permissions, in `commit`. A symbolic link is followed. The path "-", a device and
/// a pipe are written directly. Every failure is a `FileError`.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  /// Buffered, so small pieces are cheap.
  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;  // Empty when writing directly.
  Descriptor file_;
  std::string buffer_;
};

/// Throws `FileError` if `path` could not be written. Call it before the work. It changes nothing.
void require_writable(const std::filesystem::path& path);

/// Whether `output` is the very file that `input` is. Either may be "-".
bool writes_over(const std::filesystem::path& output, const std::filesystem::path& input);

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace twinplane

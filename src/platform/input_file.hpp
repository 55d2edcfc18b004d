#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"

namespace twinplane {

/// An open file that can be read any number of times. A pipe is first copied to a scratch file.
/// Every failure is a `FileError`.
class InputFile {
 public:
  /// The path "-" is standard input. `checkpoint` is called often while a pipe is read.
  InputFile(const std::filesystem::path& path, const std::function<void()>& checkpoint);
  /// An empty scratch file, to be filled by `append`. It vanishes with its last copy.
  static InputFile scratch(std::string name);
  void append(std::string_view bytes);

  /// For messages.
  const std::string& name() const { return name_; }
  std::size_t size() const { return size_; }
  /// The first `count` bytes, or all there are.
  std::string first_bytes(std::size_t count) const;
  /// Fills `bytes` from `offset` on. Returns how many there were.
  std::size_t read_at(std::size_t offset, std::span<char> bytes) const;

  /// For a library that opens files itself: a path that leads here, even to a scratch file.
  std::string path() const { return file_->path(); }
  /// For a library that takes and closes a C descriptor: a new one, at the start of the file.
  int new_descriptor() const { return Descriptor::open_to_read(path()).release(); }

 private:
  InputFile(std::string name, Descriptor file)
      : name_(std::move(name)), file_(std::make_shared<Descriptor>(std::move(file))) {}
  [[noreturn]] void fail() const;

  std::string name_;
  std::shared_ptr<Descriptor> file_;
  std::size_t size_ = 0;
};

}  // namespace twinplane

#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace twinplane {

/// An open file that closes itself: what `InputFile` and `OutputFile` need of each system. What
/// fails returns a closed file, false or -1, and sets `errno`.
class Descriptor {
 public:
  using Path = std::filesystem::path;

  /// A file with a `temporary` name is removed as it is closed.
  explicit Descriptor(int number = -1, const Path& temporary = {})
      : number_(number), temporary_(number < 0 ? Path() : temporary) {}
  Descriptor(Descriptor&& other) noexcept { *this = std::move(other); }
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    temporary_.swap(other.temporary_);
    return *this;
  }
  ~Descriptor();

  /// "-" is standard input. It does not wait for a pipe's writer.
  static Descriptor open_to_read(const Path& path);
  /// A temporary file in `folder` that only this user can read.
  static Descriptor create_scratch(const Path& folder);
  /// Standard output or error, if `path` is "-" or leads to one, as /dev/stdout does.
  static std::optional<Descriptor> open_standard_stream(const Path& path);
  static Descriptor open_device(const Path& path);
  /// A temporary file beside `target`, with its owner and permissions if it exists. Where it can,
  /// it has no name, and so vanishes even if the process is killed.
  static Descriptor create_beside(const Path& target);

  int release() { return std::exchange(number_, -1); }
  bool is_open() const { return number_ >= 0; }
  /// A path that opens the file anew, in UTF-8. Empty if there is none.
  std::string path() const;
  /// None unless it is a regular file of which nothing has been read.
  std::optional<std::size_t> size() const;

  /// Reads what a pipe has, 0 bytes at its end. None if nothing came within some 50 ms.
  std::optional<std::ptrdiff_t> read_next(std::span<char> bytes) const;
  std::ptrdiff_t read_at(std::size_t offset, std::span<char> bytes) const;
  [[nodiscard]] bool write_all(std::string_view bytes) const;
  /// Waits for the disk, and then puts a temporary file in the place of `target`, in one step.
  [[nodiscard]] bool replace(const Path& target);

 private:
  /// A hidden name that no other process will choose.
  static Path random_name_in(const Path& folder);

  int number_ = -1;
  Path temporary_;
};

bool is_writable(const std::filesystem::path& path);
bool is_device_or_pipe(const std::filesystem::path& path);
/// What `errno` means.
std::string system_message();

}  // namespace twinplane

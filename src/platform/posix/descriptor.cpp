#include "platform/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>

namespace twinplane {
namespace {

Descriptor copy_of(int number) { return Descriptor(fcntl(number, F_DUPFD_CLOEXEC, 0)); }

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

Descriptor Descriptor::open_to_read(const Path& path) {
  if (path == "-") return copy_of(STDIN_FILENO);
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

Descriptor Descriptor::create_scratch(const Path& folder) {
  const Path name = random_name_in(folder);
  Descriptor file(open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR),
                  name);
#ifndef __APPLE__
  if (file.is_open() && unlink(name.c_str()) == 0)
    file.temporary_.clear();  // `path` needs no name.
#endif
  return file;
}

std::optional<Descriptor> Descriptor::open_standard_stream(const Path& path) {
  if (path == "-") return copy_of(STDOUT_FILENO);
  struct stat target{};
  if (stat(path.c_str(), &target) != 0) return std::nullopt;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat open{};
    if (fstat(stream, &open) == 0 && open.st_dev == target.st_dev && open.st_ino == target.st_ino) {
      return copy_of(stream);
    }
  }
  return std::nullopt;
}

Descriptor Descriptor::open_device(const Path& path) {
  return Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
}

Descriptor Descriptor::create_beside(const Path& target) {
  const Path name = random_name_in(target.parent_path());
  constexpr mode_t kNewFileMode = 0666;
  struct stat old{};
  const bool exists = stat(target.c_str(), &old) == 0;
  const mode_t mode = exists ? old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO) : kNewFileMode;
  Descriptor file;
#ifdef O_TMPFILE
  file = Descriptor(open(name.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
#endif
  if (!file.is_open())
    file = Descriptor(open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode), name);
  if (file.is_open() && exists) {
    [[maybe_unused]] const int only_if_allowed = fchown(file.number_, old.st_uid, old.st_gid);
    fchmod(file.number_, mode);
  }
  return file;
}

std::string Descriptor::path() const {
#ifdef __APPLE__
  // What /dev/fd opens there shares its position with this.
  std::array<char, PATH_MAX> name{};
  return fcntl(number_, F_GETPATH, name.data()) == 0 ? name.data() : "";
#else
  return "/proc/self/fd/" + std::to_string(number_);
#endif
}

std::optional<std::size_t> Descriptor::size() const {
  struct stat status{};
  const bool is_whole =
      fstat(number_, &status) == 0 && S_ISREG(status.st_mode) && lseek(number_, 0, SEEK_CUR) == 0;
  return is_whole ? std::optional<std::size_t>(status.st_size) : std::nullopt;
}

std::optional<std::ptrdiff_t> Descriptor::read_next(std::span<char> bytes) const {
  constexpr int kWaitMilliseconds = 50;
  pollfd waiting{number_, POLLIN, 0};
  if (poll(&waiting, 1, kWaitMilliseconds) <= 0) return std::nullopt;
  const ssize_t count = read(number_, bytes.data(), bytes.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return std::nullopt;
  return count;
}

std::ptrdiff_t Descriptor::read_at(std::size_t offset, std::span<char> bytes) const {
  return pread(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

bool Descriptor::replace(const Path& target) {
  if (fsync(number_) != 0) return false;
  if (temporary_.empty()) {
    const Path name = random_name_in(target.parent_path());
    if (linkat(AT_FDCWD, path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      return false;
    temporary_ = name;
  }
  if (std::rename(temporary_.c_str(), target.c_str()) != 0) return false;
  temporary_.clear();
  return true;
}

bool is_writable(const std::filesystem::path& path) { return access(path.c_str(), W_OK) == 0; }

bool is_device_or_pipe(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_other(path, ignored);
}

}  // namespace twinplane

#include "platform/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "platform/windows/api.hpp"

namespace twinplane {
namespace {

constexpr int kBinary = _O_BINARY | _O_NOINHERIT;
constexpr int kNewFileMode = _S_IREAD | _S_IWRITE;

DWORD one_call_of(std::size_t bytes) { return std::min<std::size_t>(bytes, 1U << 30U); }

Descriptor copy_of(int number) {
  const int copy = _dup(number);
  if (copy >= 0) _setmode(copy, _O_BINARY);
  return Descriptor(copy);
}

bool set_errno_unless(bool succeeded) {
  if (succeeded) return true;
  const DWORD error = GetLastError();
  errno = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION ? EACCES : EIO;
  return false;
}

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) _close(number_);
  if (!temporary_.empty()) _wunlink(temporary_.c_str());
}

Descriptor Descriptor::open_to_read(const Path& path) {
  if (path == "-") return copy_of(0);
  Descriptor file(_wopen(path.c_str(), _O_RDONLY | kBinary));
  if (std::error_code ignored; !file.is_open() && errno == EACCES) {
    errno = std::filesystem::is_directory(path, ignored) ? EISDIR : EACCES;
  }
  return file;
}

Descriptor Descriptor::create_scratch(const Path& folder) {
  // Not _O_TEMPORARY, since no library could then open it by its name.
  constexpr int kScratch = _O_CREAT | _O_EXCL | _O_RDWR | _O_APPEND | _O_SHORT_LIVED | kBinary;
  const Path name = random_name_in(folder);
  return Descriptor(_wopen(name.c_str(), kScratch, kNewFileMode), name);
}

std::optional<Descriptor> Descriptor::open_standard_stream(const Path& path) {
  return path == "-" ? std::optional(copy_of(1)) : std::nullopt;
}

Descriptor Descriptor::open_device(const Path& path) {
  return Descriptor(_wopen(path.c_str(), _O_WRONLY | kBinary));
}

// A new file takes its folder's permissions.
Descriptor Descriptor::create_beside(const Path& target) {
  const Path name = random_name_in(target.parent_path());
  return Descriptor(_wopen(name.c_str(), _O_CREAT | _O_EXCL | _O_WRONLY | kBinary, kNewFileMode),
                    name);
}

std::string Descriptor::path() const {
  std::wstring name(UNICODE_STRING_MAX_CHARS, L'\0');
  name.resize(GetFinalPathNameByHandleW(handle_of(number_), name.data(), name.size(), 0));
  // The C++ library does not know the prefix that lifts the limit on a path's length.
  if (name.starts_with(LR"(\\?\UNC\)")) name.replace(0, 7, L"\\");
  if (name.starts_with(LR"(\\?\)")) name.erase(0, 4);
  return Path(name).string();
}

std::optional<std::size_t> Descriptor::size() const {
  const bool is_whole = GetFileType(handle_of(number_)) == FILE_TYPE_DISK && _telli64(number_) == 0;
  return is_whole ? std::optional<std::size_t>(_filelengthi64(number_)) : std::nullopt;
}

// It may wait longer, but Ctrl-C arrives on a thread of its own here.
std::optional<std::ptrdiff_t> Descriptor::read_next(std::span<char> bytes) const {
  return _read(number_, bytes.data(), one_call_of(bytes.size()));
}

std::ptrdiff_t Descriptor::read_at(std::size_t offset, std::span<char> bytes) const {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  DWORD count = 0;
  const bool is_read =
      ReadFile(handle_of(number_), bytes.data(), one_call_of(bytes.size()), &count, &place) != 0;
  return set_errno_unless(is_read || GetLastError() == ERROR_HANDLE_EOF) ? std::ptrdiff_t{count}
                                                                         : -1;
}

bool Descriptor::write_all(std::string_view bytes) const {
  // A console would read the bytes by its own code page.
  if (DWORD mode = 0; !bytes.empty() && GetConsoleMode(handle_of(number_), &mode) != 0) {
    std::wstring wide(bytes.size(), L'\0');
    wide.resize(MultiByteToWideChar(CP_UTF8, 0, bytes.data(), one_call_of(bytes.size()),
                                    wide.data(), one_call_of(wide.size())));
    DWORD written = 0;
    return set_errno_unless(
        WriteConsoleW(handle_of(number_), wide.data(), wide.size(), &written, nullptr) != 0);
  }
  while (!bytes.empty()) {
    const int written = _write(number_, bytes.data(), one_call_of(bytes.size()));
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

bool Descriptor::replace(const Path& target) {
  if (_commit(number_) != 0) return false;
  _close(release());  // Windows renames no file that is open.
  const bool is_moved =
      MoveFileExW(temporary_.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING) != 0;
  if (is_moved) temporary_.clear();
  return set_errno_unless(is_moved);
}

bool is_writable(const std::filesystem::path& path) { return _waccess(path.c_str(), W_OK) == 0; }

// Names such as NUL and CON become \\.\NUL and \\.\CON.
bool is_device_or_pipe(const std::filesystem::path& path) {
  std::wstring full(MAX_PATH, L'\0');
  GetFullPathNameW(path.c_str(), full.size(), full.data(), nullptr);
  return full.starts_with(LR"(\\.\)");
}

}  // namespace twinplane

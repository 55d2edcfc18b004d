#include "platform/cgroup.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

namespace twinplane {
namespace {

using Path = std::filesystem::path;

// The folders of this process's groups and of all above them. A container may see only its own
// group, at the top, so some need not exist.
std::vector<Path> group_folders(const Path& root, const std::string& controller) {
  const Path unified = root / "sys/fs/cgroup";
  std::vector<Path> folders{unified, unified / controller};
  std::ifstream list(root / "proc/self/cgroup");
  // Each line is id:controllers:path. The second version names no controller.
  for (std::string id, names, path;
       std::getline(list, id, ':') && std::getline(list, names, ':') && std::getline(list, path);) {
    if (!names.empty() && ("," + names + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    Path folder = names.empty() ? unified : unified / controller;
    for (const Path& part : Path(path).relative_path()) folders.push_back(folder /= part);
  }
  return folders;
}

}  // namespace

std::optional<double> number_in(const Path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

double cgroup_free_bytes(const Path& root) {
  double bytes = INFINITY;
  for (const Path& group : group_folders(root, "memory")) {
    // Above `memory.high` a process is not killed, but all but stopped.
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      const auto limit = number_in(group / name);
      if (!limit) continue;
      // Cached files give way, so only what the group's processes hold counts against it.
      const Path use = group / "memory.stat";
      const auto held = number_in(use, "anon");
      bytes = std::min(bytes, *limit - (held ? *held : number_in(use, "total_rss").value_or(0)));
    }
  }
  return bytes;
}

double cgroup_cores(const Path& root) {
  double cores = INFINITY;
  for (const Path& group : group_folders(root, "cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      quota = number_in(group / "cpu.cfs_quota_us").value_or(0);
      period = number_in(group / "cpu.cfs_period_us").value_or(0);
    }
    if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
  }
  return cores;
}

}  // namespace twinplane

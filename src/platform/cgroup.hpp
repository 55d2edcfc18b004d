#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace twinplane {

/// The number after the word `key` in a file of /proc or /sys or, with no key, at its start.
std::optional<double> number_in(const std::filesystem::path& path, std::string_view key = {});

/// What a container, Slurm or systemd allows: the least over this process's control group and all
/// above it, in both versions. `root` is where /proc and /sys are.
double cgroup_free_bytes(const std::filesystem::path& root = "/");
/// The same of its CPU quota, in cores. Either is infinite where no limit is set.
double cgroup_cores(const std::filesystem::path& root = "/");

}  // namespace twinplane

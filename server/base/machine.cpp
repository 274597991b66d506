#include "server/base/machine.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "core/base/parse_number.h"
#include "server/base/text.h"

namespace eindb::server {
namespace {

using Path = std::filesystem::path;

/// The number that is the `position`th word of a file. Empty for "max" and -1, which mean no limit.
std::optional<std::size_t> number_in(const Path& file, int position = 0) {
    std::ifstream input(file);
    std::string word;
    for (int i = 0; i <= position; ++i) {
        if (!(input >> word)) return std::nullopt;
    }
    return parse_number<std::size_t>(word);
}

void lower(std::optional<std::size_t>& limit, std::optional<std::size_t> other) {
    if (other > 0U) limit = std::min(limit.value_or(SIZE_MAX), *other);
}

std::optional<std::size_t> cores_of(std::optional<std::size_t> quota,
                                    std::optional<std::size_t> period) {
    if (!quota || period.value_or(0) == 0) return std::nullopt;
    return (*quota + *period - 1) / *period;
}

void apply_group(MachineLimits& limits, const Path& group) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        lower(limits.memory_bytes, number_in(group / file));
    }
    lower(limits.cores, cores_of(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1)));
    lower(limits.cores,
          cores_of(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us")));
}

/// A container may see its own group at the top, and none of the folders that `path` names.
void apply_hierarchy(MachineLimits& limits, Path group, const Path& path) {
    apply_group(limits, group);
    for (const Path& name : path.relative_path()) apply_group(limits, group /= name);
}

}  // namespace

MachineLimits machine_limits(const Path& root) {
    MachineLimits limits;
    // The file starts "MemTotal: N kB".
    lower(limits.memory_bytes, number_in(root / "proc/meminfo", 1).value_or(0) * 1024);

    const Path groups = root / "sys/fs/cgroup";
    apply_group(limits, groups);
    std::ifstream memberships(root / "proc/self/cgroup");
    // Each line is "id:controllers:path". Version 2 names no controllers.
    for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                            std::getline(memberships, controllers, ':') &&
                                            std::getline(memberships, path);) {
        if (controllers.empty()) apply_hierarchy(limits, groups, path);
        for (const std::string_view controller : split(controllers, ',')) {
            apply_hierarchy(limits, groups / controller, path);
        }
    }
    return limits;
}

}  // namespace eindb::server

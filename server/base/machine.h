#pragma once

// What this process may use of its machine.

#include <cstddef>
#include <filesystem>
#include <optional>

namespace eindb::server {

/// Each is empty where there is no limit.
struct MachineLimits {
    std::optional<std::size_t> memory_bytes;
    /// A quota of processor time, rounded up.
    std::optional<std::size_t> cores;
};

/// The least of physical memory and of the limits of this process's control group, of version 1 or
/// 2, and those above it. `root` holds `proc` and `sys`.
MachineLimits machine_limits(const std::filesystem::path& root = "/");

}  // namespace eindb::server

#include "server/base/machine.h"

#include <unistd.h>

#include <fstream>
#include <map>
#include <string>

#include "tests/support/catch.h"

namespace eindb::server {
namespace {

constexpr std::size_t gibibyte = std::size_t{1} << 30U;

/// The limits on a machine of 8 GiB, with these lines in /proc/self/cgroup and files of groups.
MachineLimits limits_given(const std::string& memberships,
                           const std::map<std::string, std::string>& group_files) {
    const auto root =
        std::filesystem::temp_directory_path() / ("eindb-machine-" + std::to_string(getpid()));
    const auto write = [&](const std::string& path, const std::string& text) {
        std::filesystem::create_directories((root / path).parent_path());
        std::ofstream(root / path) << text << '\n';
    };
    write("proc/meminfo", "MemTotal:        8388608 kB\nMemFree:  1 kB");
    write("proc/self/cgroup", memberships);
    for (const auto& [path, text] : group_files) write("sys/fs/cgroup/" + path, text);
    const MachineLimits limits = machine_limits(root);
    std::filesystem::remove_all(root);
    return limits;
}

}  // namespace

TEST_CASE("without a limit on its group, a process has the machine") {
    const auto limits = limits_given("0::/", {{"memory.max", "max"}, {"cpu.max", "max 100000"}});
    CHECK(limits.memory_bytes == 8 * gibibyte);
    CHECK_FALSE(limits.cores);
}

TEST_CASE("the tightest group above a process counts, and no other") {
    const auto limits = limits_given("0::/a/b:c", {{"a/memory.max", "1073741824"},
                                                   {"a/cpu.max", "400000 100000"},
                                                   {"a/b:c/memory.max", "2147483648"},
                                                   {"a/b:c/cpu.max", "150000 100000"},
                                                   {"other/memory.max", "4096"}});
    CHECK(limits.memory_bytes == gibibyte);
    CHECK(limits.cores == 2U);
}

TEST_CASE("a container under version 1 sees its group at the top") {
    const std::string memberships = "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1";
    const auto limited = limits_given(memberships, {{"memory/memory.limit_in_bytes", "1073741824"},
                                                    {"cpu/cpu.cfs_quota_us", "50000"},
                                                    {"cpu/cpu.cfs_period_us", "100000"}});
    CHECK(limited.memory_bytes == gibibyte);
    CHECK(limited.cores == 1U);

    const auto free =
        limits_given(memberships, {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                                   {"cpu/cpu.cfs_quota_us", "-1"},
                                   {"cpu/cpu.cfs_period_us", "100000"}});
    CHECK(free.memory_bytes == 8 * gibibyte);
    CHECK_FALSE(free.cores);
}

}  // namespace eindb::server

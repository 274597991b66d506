#pragma once

#include <span>
#include <string_view>

namespace eindb::server {

struct ConsoleFile {
    std::string_view name;
    std::string_view content;
};

/// The files of server/console/static, which the build compiles in.
std::span<const ConsoleFile> console_files();

}  // namespace eindb::server

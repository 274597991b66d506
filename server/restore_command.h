#pragma once

#include <optional>
#include <string>

#include "core/base/settings.h"

namespace eindb::server {

/// What `eindb restore` is given.
struct RestoreArguments {
    std::string place;
    std::string folder;
    /// These two are as they were typed: a number, and an RFC 3339 time.
    std::optional<std::string> commit;
    std::optional<std::string> at;
};

/// Makes a data folder from an archive, with progress on standard error, and prints its commit.
void run_restore(const RestoreArguments& arguments, const Settings& engine);

}  // namespace eindb::server

#pragma once

#include <string>

#include "storage/base/options.h"

namespace eindb::server::archive {

struct ArchiveOptions {
    /// As `open_place` takes it. Empty means that there is no archive.
    std::string place;
    /// How far back the archive must be able to restore.
    storage::Seconds keep = std::chrono::days(7);
};

}  // namespace eindb::server::archive

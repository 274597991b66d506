#pragma once

#include <string>
#include <vector>

#include "storage/commit/store.h"

namespace eindb::storage {

/// The files of a data folder at one commit, which stay as they are while they are held here.
struct Checkpoint {
    std::vector<LiveFile> files;
    /// As `Backup::damage`.
    std::vector<std::string> damage;

    /// Of the latest commit, all of whose kept versions it then checks against their checksums.
    static Checkpoint take(Store& store);
};

}  // namespace eindb::storage

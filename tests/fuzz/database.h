#pragma once

#include <unistd.h>

#include <filesystem>
#include <memory>
#include <string>

#include "storage/database.h"

namespace eindb {

/// An empty database in the temporary folder, for one run of a fuzzer.
inline std::unique_ptr<storage::Database> open_fuzz_database() {
    const std::string name = "eindb-fuzz-" + std::to_string(getpid());
    return storage::Database::open({.folder = std::filesystem::temp_directory_path() / name});
}

}  // namespace eindb

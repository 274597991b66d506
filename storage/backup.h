#pragma once

#include <memory>

#include "storage/database.h"
#include "storage/store.h"

namespace eindb::storage {

/// `freeze` keeps the segment files as they are, and is released with the backup.
std::unique_ptr<Backup> start_backup(Store& store, std::shared_ptr<void> freeze);

}  // namespace eindb::storage

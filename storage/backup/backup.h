#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace eindb::storage {

struct Store;

/// A tar archive of the data folder at one commit. Until it is destroyed, no segment is reclaimed.
class Backup {
public:
    virtual ~Backup() = default;
    /// The next bytes, about 1 MiB and valid until the next call; none after the last.
    virtual std::span<const std::byte> next() = 0;
};

/// `freeze` keeps the segment files as they are, and is released with the backup.
std::unique_ptr<Backup> start_backup(Store& store, std::shared_ptr<void> freeze);

}  // namespace eindb::storage

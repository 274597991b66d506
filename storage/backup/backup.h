#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace eindb::storage {

struct Store;

/// A tar archive of the data folder at one commit. It holds each of that commit's files until it
/// has passed it, and nothing that is written later.
class Backup {
public:
    virtual ~Backup() = default;
    /// What was found damaged when the backup began, a sentence each. The archive has the same
    /// damage.
    virtual const std::vector<std::string>& damage() const = 0;
    /// The next bytes, about 1 MiB and valid until the next call; none after the last.
    virtual std::span<const std::byte> next() = 0;
};

/// Reads all that the archive will need, to find any damage, before it returns.
std::unique_ptr<Backup> start_backup(Store& store);

}  // namespace eindb::storage

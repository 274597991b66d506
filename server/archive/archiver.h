#pragma once

#include <cstdint>
#include <memory>

#include "server/archive/options.h"
#include "storage/database.h"

namespace eindb::server::archive {

struct ArchiveStatus {
    /// The latest commit that the archive is known to restore.
    std::uint64_t commit = 0;
    /// For how long a commit may have been waiting to be archived.
    double lag_seconds = 0;
    /// False while the last attempt has failed, or there is no whole archive yet.
    bool is_healthy = false;
    /// These count from start-up.
    std::uint64_t errors = 0;
    std::uint64_t sent_bytes = 0;
    std::uint64_t copies = 0;
};

/// Keeps an archive up to date, on threads of its own. Writes never wait for it. Trouble goes to
/// the log, and it tries again for as long as it lives.
class Archiver {
public:
    /// Waits a few seconds for a first look at the place, and throws if that shows that this
    /// database must not write there. `folder` is what `database` was opened with. Null if
    /// `options` name no place.
    static std::unique_ptr<Archiver> start(storage::Database& database,
                                           const storage::Options& folder,
                                           const ArchiveOptions& options,
                                           storage::Seconds patience);

    /// Archives the last commits, if that takes no longer than `patience`.
    virtual ~Archiver() = default;

    /// Callable from any thread.
    virtual ArchiveStatus status() const = 0;
};

}  // namespace eindb::server::archive

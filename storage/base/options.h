#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "storage/base/clock.h"

namespace eindb::storage {

class FileSystem;

struct Options {
    /// Created if it is missing.
    std::string folder;

    /// Past this, a spill throws `too_large`, or `busy` if other spills hold the space.
    std::uint64_t max_spill_bytes = std::uint64_t{1} << 40U;
    /// Past these, `begin` and `create_snapshot` throw `busy`.
    std::size_t max_transactions = 1024;
    std::size_t max_snapshots = 4096;
    /// How long a transaction stays open while no request is in it.
    Seconds transaction_idle{300};
    /// How long a receipt is kept.
    Seconds receipt_lifetime{86400};

    /// The size at which a segment file is closed.
    std::uint64_t segment_bytes = std::uint64_t{64} << 20U;
    /// The space set aside so that deleting works on a full disk.
    std::uint64_t reserve_bytes = std::uint64_t{2} << 20U;
    /// The pause between rounds of reclaiming space.
    Seconds reclaim_interval{0.2};

    /// A replica takes no writes, only streams of changes.
    bool is_replica = false;
    /// Where writes should go instead, for messages.
    std::string leader;
    /// A write succeeds only once so many followers have it, for which it waits this long.
    std::size_t sync_followers = 0;
    Seconds sync_timeout{10};

    /// Told, from any thread, of trouble that no request hears of.
    std::function<void(std::string_view message)> warn;
    /// Null means the real one.
    std::shared_ptr<FileSystem> file_system;
};

[[noreturn]] inline void refuse_write_to_follower(std::string_view leader) {
    fail(ErrorCode::forbidden, "this server is a read-only follower; send writes to its leader, {}",
         leader);
}

}  // namespace eindb::storage

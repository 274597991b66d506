#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "storage/replication/frames.h"
#include "storage/replication/inbox.h"
#include "storage/replication/stream_head.h"

namespace eindb::storage {

/// Throws `conflict`, for a stream that needs what the receiver no longer has.
[[noreturn]] void refuse_freed_values();

/// Gathers the rows and blobs of one stream, and lands them. It holds one batch in memory, and
/// passes the others to the inbox.
class Intake {
public:
    /// `head` outlives it.
    Intake(Store& store, Inbox& inbox, const StreamHead& head);

    Store& store() const { return store_; }
    const StreamHead& head() const { return head_; }

    void put(std::string key, std::string value);
    /// Notes a name that the stream's commits touched.
    void touch(std::string_view name);
    void sweep(std::uint64_t tensor, SweepTask task);

    /// Stores a blob for the slot that comes next.
    void take_blob(const Frame& frame);
    /// Makes `blob` refer to this folder's copy, and counts the use.
    void use_blob(BlobRef& blob, const BlobOrigin& origin);
    /// Says that the slot's row under `key` has been dealt with.
    void finish_slot(std::string_view key);

    /// Moves the batch to the inbox if it is full. Call it between frames.
    void make_room();
    /// Does all of landing that can be done beforehand.
    void prepare();
    void land();

private:
    void sync_blobs();

    Store& store_;
    Inbox& inbox_;
    const StreamHead& head_;

    CatalogEdit edit_;
    std::uint64_t blob_bytes_ = 0;
    std::vector<LeasePtr> unclaimed_;
    /// The batch's new blobs, by the keys of their origins.
    std::map<std::string, LeasePtr> new_blobs_;
    std::string last_slot_key_;

    std::vector<std::string> names_;
    SweepTasks tasks_;
};

}  // namespace eindb::storage

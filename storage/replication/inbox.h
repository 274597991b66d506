#pragma once

#include <cstdint>
#include <optional>

#include "storage/commit/store.h"
#include "storage/replication/replication.h"

namespace eindb::storage {

/// Where a stream that is too large for one batch waits until all of it has come. Its blobs are
/// committed at once, and its rows lie wrapped in *batches*, where no reader sees them. One small
/// write then decides that they land, and whoever opens the folder next finishes that.
///
/// The batches of a stream that broke off stay, with a bookmark, so that the next one need not
/// bring their blobs again.
class Inbox {
public:
    /// Finishes a landing that was decided, and discards the batches that no bookmark covers.
    explicit Inbox(Store& store);

    static std::optional<Bookmark> bookmark(const Store& store);
    /// For a database that is to take writes of its own: finishes, and leaves nothing.
    static void clear(Store& store);

    bool is_empty() const { return end_ == 0; }
    /// The edit's blobs have been synced, and complete the stream up to `reached`.
    void add(CatalogEdit edit, const Bookmark& reached);
    /// Lands all that was added, and then `last`, which holds the counters.
    void land(CatalogEdit last);

private:
    /// The numbers of some batches.
    struct Span {
        std::uint64_t first = 0;
        std::uint64_t end = 0;
    };

    void store_batch(CatalogEdit edit, const std::string& note_key, const std::string& note);
    void finish_landing(Span batches);
    void discard_all_but(Span kept);

    Store& store_;
    std::uint64_t first_ = 0;
    std::uint64_t end_ = 0;
    /// The key of the bookmark that an earlier stream left.
    std::string earlier_key_;
};

}  // namespace eindb::storage

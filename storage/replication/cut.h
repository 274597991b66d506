#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "storage/commit/store.h"
#include "storage/replication/stream_head.h"

namespace eindb::storage {

StreamPosition position_of(const Store& store);

/// Why `earlier` does not lie in the history of `store`; empty if it does.
std::optional<std::string> divergence(const Store& store, const StreamPosition& earlier);

/// The database as it was between two commits, from which a stream is written. Neither commits nor
/// the reclaimer wait for it.
struct Cut {
    StreamHead head;
    std::unique_ptr<RowReader> rows;
    /// Empty if the head says that the stream is a listing.
    std::optional<Journal::Summary> recent;
    std::shared_ptr<const void> kept_blocks;

    /// `from` lies in the store's history. Throws `busy` while its latest commit is not certain.
    static Cut take(Store& store, const StreamPosition& from);
};

}  // namespace eindb::storage

#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/tensor/tensor.h"
#include "storage/values/content.h"

namespace eindb::storage {

/// Cuts a stream of entries into pages. The first few wait in memory; the rest are written ahead
/// of the commit, in bounded batches.
class PageWriter {
public:
    /// `target` must outlive it.
    PageWriter(Blobs& blobs, const Content& target, Predecessor predecessor);

    /// The entries follow those before, and hold no zeros.
    void add(const Entries& entries);
    /// How many entries are not in a page yet.
    Index waiting() const { return waiting_; }
    /// Ends a page here, since what follows in the table is not the next entry added.
    void end_page();

    /// Drops a page whose entries are about to be added again, or are gone.
    void drop(const std::string& key) { changes_[key] = nullptr; }

    SlotTable::Changes finish();

private:
    struct Bounds {
        std::string first_key;
        std::string last_key;
        std::uint32_t count = 0;
    };

    void emit(Index count);
    void write_queued();

    Blobs& blobs_;
    const Content& target_;
    Predecessor predecessor_;
    Entries buffer_;
    Index waiting_ = 0;
    Index emitted_ = 0;

    std::vector<PageBytes> queued_;
    std::vector<Bounds> queued_bounds_;
    std::map<std::string, SlotPtr> changes_;
};

}  // namespace eindb::storage

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "storage/commit/blob_record.h"
#include "storage/values/slot.h"

namespace eindb::storage {

/// One atomic change to the catalog. A blob lives for as long as some slot's row uses it.
struct CatalogEdit {
    struct Reference {
        BlobRef blob;
        /// Null if the blob was committed before.
        LeasePtr lease;
        /// If the blob is new here, and came from another database.
        std::optional<BlobOrigin> origin{};
    };
    struct FreedBlob {
        BlobRef blob;
        BlobOrigin origin;
    };

    /// The last of the commits that it makes, if it makes any.
    std::uint64_t commit = 0;
    WriteBatch rows;
    std::vector<Reference> retained;
    std::vector<BlobRef> released;
    std::map<std::uint32_t, SegmentRecord> segments;

    void append(CatalogEdit other);
    /// Gives up the blobs that a row uses.
    void release(const SlotRow& row);

    /// Turns the references into rows and segment records, and returns the blobs that lose their
    /// last. Nothing else may write the catalog from now until the edit has landed.
    std::vector<FreedBlob> count_references(const RowStore& catalog, const Segments& current);
};

/// The extents of a segment that rows use, ascending.
std::vector<Extent> live_extents(const RowStore& catalog, std::uint32_t segment);

}  // namespace eindb::storage

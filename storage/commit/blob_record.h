#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/values/blobs.h"

namespace eindb::storage {

/// When and where a blob was first stored. Each copy of a database puts its blobs where it likes,
/// and they all know them by this.
struct BlobOrigin {
    /// 0 in format 1.
    std::uint64_t commit = 0;
    std::uint64_t address = 0;

    /// Whether a copy that is at `position` cannot have had it.
    bool is_after(std::uint64_t position) const { return position == 0 || commit > position; }
    /// The key of the row that gives its address in a database that received it.
    std::string key(const BlobRef& blob) const;
};

/// What the catalog records about a committed blob.
struct BlobRecord {
    /// How many rows use it.
    std::int64_t uses = 0;
    std::uint32_t length = 0;
    BlobOrigin origin{};
    bool was_received = false;

    static std::string key(const BlobRef& blob);
    std::string encode() const;
    static std::optional<BlobRecord> load(const RowReader& rows, const BlobRef& blob);
};

/// The address here of a blob that is like `blob` in all else; empty if there is none.
std::optional<std::uint64_t> find_blob(const RowReader& rows, BlobRef blob,
                                       const BlobOrigin& origin);

}  // namespace eindb::storage

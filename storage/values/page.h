#pragma once

// One sparse page: entries in coordinate order, with each axis packed into as few bits as it needs.

#include <string>
#include <string_view>

#include "core/tensor/tensor.h"
#include "storage/values/slot.h"

namespace eindb::storage {

/// How many entries a new page should have.
Index page_entries();

/// An entry's coordinate as a key, and back. Keys sort as coordinates do.
std::string coordinate_key(const Coordinate& coordinate);
Coordinate key_coordinate(std::string_view key);

/// `entries` is not empty.
Bytes encode_page(const Entries& entries);

/// Writes a page's entries to `out`, from position `first`. With `only`, just that column is
/// written, numbered as for `SparseTensor::scan_column`.
void decode_page(const Blobs& blobs, const Slot& page, const Entries& out, Index first,
                 std::optional<std::size_t> only = {});
Entries decode_page(const Blobs& blobs, const Slot& page, const TensorType& type);

/// Copies `count` entries between batches of one dtype and rank.
void copy_entries(const Entries& from, Index first, Index count, const Entries& to, Index position);

/// Negative, zero or positive, as `a[i]` comes before, at or after `b[j]`.
inline int compare_entries(const Entries& a, Index i, const Entries& b, Index j) {
    const auto rank = static_cast<std::size_t>(a.coordinates.shape()[0]);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Index left = a.axis(axis)[i];
        const Index right = b.axis(axis)[j];
        if (left != right) return left < right ? -1 : 1;
    }
    return 0;
}

}  // namespace eindb::storage

#pragma once

#include <memory>
#include <string>

#include "core/tensor/cursors.h"
#include "core/tensor/sparse_parts.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {

/// The same coordinates, with zeros for values.
Entries zeroed(const Entries& entries);

/// The entries of a sparse tensor in `region`, decoding only pages that may hold some.
/// `only` is as for `decode_page`, and needs the whole tensor for a region.
sparse::Cursor scan_pages(const Blobs& blobs, std::shared_ptr<const Content> content,
                          const Region& region, std::string name,
                          std::optional<std::size_t> only = {});

/// The pages in each leaf of a sparse tensor's table. The arguments must outlive the result.
std::vector<SparseParts::Part> page_parts(const Blobs& blobs, const Content& content,
                                          const std::string& name);

/// The entries in which `after` differs from `before`, with their new values, zeros included. The
/// cost follows the pages that the two do not share.
sparse::Cursor entry_differences(const Blobs& blobs, const Content& before, const Content& after);

/// Finds the values of a sparse tensor at coordinates that come in order, decoding only the pages
/// that they fall in.
class PageLookup {
public:
    /// `content` must outlive it.
    PageLookup(const Blobs& blobs, const Content& content) : blobs_(blobs), content_(content) {}

    /// The values at the coordinates of `places`, which follow those of the call before.
    Array values_at(const Entries& places);

private:
    const Blobs& blobs_;
    const Content& content_;
    /// The open page, its entries, and how many of those lie before the last coordinate.
    SlotPtr page_;
    Entries entries_;
    Index passed_ = 0;
};

}  // namespace eindb::storage

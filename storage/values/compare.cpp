#include "storage/values/compare.h"

#include <algorithm>
#include <functional>

#include "storage/values/changed_parts.h"
#include "storage/values/compare_elements.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

/// Gives `take` the difference piece by piece, until it returns false.
void compare_pieces(const Blobs& blobs, const Content& a, const Content& b,
                    const std::function<bool(const ValueDifference&)>& take) {
    const Region window = rows_between(b.type, 0, std::min(row_count(a.type), row_count(b.type)));
    if (b.is_sparse()) {
        const sparse::Cursor changes = sparse::filtered(entry_differences(blobs, a, b), window);
        PageLookup old(blobs, a);
        while (const std::optional<Entries> batch = changes->next()) {
            if (!take(compare_elements(old.values_at(*batch), batch->values))) return;
        }
        return;
    }

    // The blocks of wider strings hold fewer, so a part stays as small as a block.
    const Content& guide = a.type.dtype > b.type.dtype ? a : b;
    ChangedParts parts(guide);
    parts.add(a, b, window);
    const DensePtr ours = parts.values(blobs, a, guide.type.dtype);
    const DensePtr theirs = parts.values(blobs, b, guide.type.dtype);
    parts.for_each(
        [&](const ChangedParts::Part& part) {
            return compare_elements(ours->read(part.second).contiguous(),
                                    theirs->read(part.second).contiguous());
        },
        [&](const ChangedParts::Part&, const ValueDifference& found) { return take(found); });
}

}  // namespace

Region rows_between(const TensorType& type, Index first, Index end) {
    Region region = whole(type.shape);
    if (!region.empty()) region[0] = {first, end - first};
    return region;
}

bool are_comparable(const TensorType& a, const TensorType& b) {
    return a.layout == b.layout && same_dtype(a.dtype, b.dtype) &&
           rows_between(a, 0, 0) == rows_between(b, 0, 0);
}

ValueDifference compare_values(const Blobs& blobs, const Content& a, const Content& b) {
    ValueDifference total;
    compare_pieces(blobs, a, b, [&](const ValueDifference& piece) {
        total.add(piece);
        return true;
    });
    return total;
}

bool same_values(const Blobs& blobs, const Content& a, const Content& b) {
    if (!are_comparable(a.type, b.type) || a.type.shape != b.type.shape) return false;
    bool are_same = true;
    compare_pieces(blobs, a, b, [&](const ValueDifference& piece) {
        are_same = piece.elements == 0;
        return are_same;
    });
    return are_same;
}

}  // namespace eindb::storage

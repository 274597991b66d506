#include "storage/commit/edit.h"

#include <utility>

#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

struct Tally {
    BlobRef blob;
    std::int64_t change = 0;
    bool is_leased = false;
};

std::string uses_key(const BlobRef& blob) {
    if (blob.kind == BlobRef::Kind::page) return keys::page_uses(blob.address);
    return keys::extent_uses(blob.extent().segment, blob.extent().offset);
}

/// Reopening the catalog may lose pages that no sync had covered.
bool is_still_staged(const RowStore& catalog, const Tally& tally) {
    return tally.is_leased && (tally.blob.kind == BlobRef::Kind::extent ||
                               catalog.get(keys::staged_page(tally.blob.address)));
}

}  // namespace

void Edit::append(Edit other) {
    rows.append(std::move(other.rows));
    retained.insert(retained.end(), other.retained.begin(), other.retained.end());
    released.insert(released.end(), other.released.begin(), other.released.end());
    segments.merge(other.segments);
}

std::vector<BlobRef> Edit::count_uses(const RowStore& catalog, const Segments& current) {
    std::map<std::string, Tally> tallies;
    const auto tally_of = [&](const BlobRef& blob) -> Tally& {
        return tallies.try_emplace(uses_key(blob), Tally{blob}).first->second;
    };
    for (const Use& use : retained) {
        Tally& tally = tally_of(use.blob);
        ++tally.change;
        tally.is_leased = tally.is_leased || use.lease;
    }
    for (const BlobRef& blob : released) --tally_of(blob).change;

    const auto live_bytes = [&](const BlobRef& blob) -> std::uint64_t& {
        const auto [place, is_new] = segments.try_emplace(blob.extent().segment);
        if (is_new) place->second = current.record(place->first);
        return place->second.live_bytes;
    };
    std::vector<BlobRef> freed;
    for (const auto& [key, tally] : tallies) {
        const BlobRef& blob = tally.blob;
        const bool is_page = blob.kind == BlobRef::Kind::page;
        const std::optional<std::string> stored = catalog.get(key);
        if (!stored) {
            if (!is_still_staged(catalog, tally)) {
                fail(ErrorCode::internal,
                     "the disk lost values before their commit; send them again");
            }
            if (is_page) rows.erase(keys::staged_page(blob.address));
            if (!is_page) live_bytes(blob) += blob.length;
        }
        const std::int64_t uses =
            (stored ? Decoder(*stored).number<std::int64_t>() : 0) + tally.change;
        if (uses > 0) {
            rows.put(key, Encoder().number(uses).number(blob.length).take());
            continue;
        }
        rows.erase(key);
        if (is_page) rows.erase(keys::page(blob.address));
        if (!is_page) live_bytes(blob) -= blob.length;
        freed.push_back(blob);
    }

    for (const auto& [id, record] : segments) {
        if (record.live_bytes == 0) {
            rows.erase(keys::segment(id));
        } else {
            rows.put(keys::segment(id), record.encode());
        }
    }
    return freed;
}

std::vector<Extent> live_extents(const RowStore& catalog, std::uint32_t segment) {
    std::vector<Extent> extents;
    const std::string prefix = keys::extent_uses(segment);
    for (RowCursor cursor(catalog, prefix); const Row* row = cursor.next();) {
        Decoder value(row->value);
        value.number<std::int64_t>();
        extents.push_back({segment,
                           static_cast<std::uint32_t>(keys::number_at(row->key, prefix.size())),
                           value.number<std::uint32_t>()});
    }
    return extents;
}

}  // namespace eindb::storage

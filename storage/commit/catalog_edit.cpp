#include "storage/commit/catalog_edit.h"

#include <utility>

#include "storage/catalog/keys.h"

namespace eindb::storage {
namespace {

struct RefcountChange {
    BlobRef blob;
    std::int64_t change = 0;
    bool is_leased = false;
    std::optional<BlobOrigin> origin{};
};

/// Reopening the catalog may lose pages that no sync had covered.
bool is_still_staged(const RowStore& catalog, const RefcountChange& count) {
    return count.is_leased && (count.blob.kind == BlobRef::Kind::extent ||
                               catalog.get(keys::staged_page(count.blob.address)));
}

}  // namespace

void CatalogEdit::append(CatalogEdit other) {
    rows.append(std::move(other.rows));
    retained.insert(retained.end(), other.retained.begin(), other.retained.end());
    released.insert(released.end(), other.released.begin(), other.released.end());
    segments.merge(other.segments);
}

void CatalogEdit::release(const SlotRow& row) {
    for (const BlobRef& blob : {row.blob, row.notes.base}) {
        if (blob) released.push_back(blob);
    }
}

std::vector<CatalogEdit::FreedBlob> CatalogEdit::count_references(const RowStore& catalog,
                                                                  const Segments& current) {
    std::map<std::string, RefcountChange> counts;
    const auto count_of = [&](const BlobRef& blob) -> RefcountChange& {
        return counts.try_emplace(BlobRecord::key(blob), RefcountChange{blob}).first->second;
    };
    for (const Reference& use : retained) {
        RefcountChange& count = count_of(use.blob);
        ++count.change;
        count.is_leased = count.is_leased || use.lease;
        if (use.origin) count.origin = use.origin;
    }
    for (const BlobRef& blob : released) --count_of(blob).change;

    const auto live_bytes = [&](const BlobRef& blob) -> std::uint64_t& {
        const auto [place, is_new] = segments.try_emplace(blob.extent().segment);
        if (is_new) place->second = current.record(place->first);
        return place->second.live_bytes;
    };
    std::vector<FreedBlob> freed;
    for (const auto& [key, count] : counts) {
        const BlobRef& blob = count.blob;
        const bool is_page = blob.kind == BlobRef::Kind::page;
        const std::optional<BlobRecord> stored = BlobRecord::load(catalog, blob);
        BlobRecord record = stored.value_or(
            BlobRecord{.length = blob.length,
                       .origin = count.origin.value_or(BlobOrigin{commit, blob.address}),
                       .was_received = count.origin.has_value()});
        if (!stored) {
            if (!is_still_staged(catalog, count)) {
                fail(ErrorCode::internal,
                     "the disk lost values before their commit; send them again");
            }
            if (is_page) rows.erase(keys::staged_page(blob.address));
            if (!is_page) live_bytes(blob) += blob.length;
            if (record.was_received)
                rows.put(record.origin.key(blob), Encoder().number(blob.address).take());
        }
        record.uses += count.change;
        if (record.uses > 0) {
            rows.put(key, record.encode());
            continue;
        }
        rows.erase(key);
        if (record.was_received) rows.erase(record.origin.key(blob));
        if (is_page) rows.erase(keys::page(blob.address));
        if (!is_page) live_bytes(blob) -= blob.length;
        freed.push_back({blob, record.origin});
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
    const std::string prefix = keys::extent_refcount(segment);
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

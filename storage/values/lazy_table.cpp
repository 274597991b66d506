#include "storage/values/lazy_table.h"

#include <algorithm>
#include <utility>

#include "core/base/grid.h"

namespace eindb::storage {
namespace {

/// A lookup costs as much as several rows of a scan, so this wastes a small share of a scan's time.
constexpr Index slots_per_lookup = 48;

std::shared_ptr<std::atomic<Index>> shared_lookups(const Blobs& blobs, const Version& version) {
    const cache::Item item = cache::find_or_load(blobs.lookups_key(version.edition), 0, [&] {
        // Blocks of zeros have no slot, and each of the others takes some bytes.
        const Index slots = std::min(Grid(version.type.shape, version.packing.cell).size(),
                                     static_cast<Index>(version.stored_bytes / 8));
        return std::make_shared<std::atomic<Index>>(slots / slots_per_lookup);
    });
    return std::static_pointer_cast<std::atomic<Index>>(std::const_pointer_cast<void>(item));
}

}  // namespace

LazyTable::LazyTable(const Blobs& blobs, SlotTable table)
    : blobs_(blobs), table_(std::move(table)), is_loaded_(true) {}

LazyTable::LazyTable(const Blobs& blobs, VersionPtr version, TableDetail detail)
    : blobs_(blobs),
      version_(std::move(version)),
      detail_(detail),
      table_(SlotTable::cached(blobs, *version_, detail)),
      is_loaded_(table_.has_value()) {
    if (!is_loaded_) lookups_left_ = shared_lookups(blobs, *version_);
}

SlotPtr LazyTable::find(const std::string& key) const {
    if (!is_loaded_ && (*lookups_left_)-- > 0) return SlotTable::look_up(blobs_, *version_, key);
    return whole().slots()[key];
}

void LazyTable::expect_lookups(Index count) const {
    if (!is_loaded_ && count > *lookups_left_) whole();
}

const SlotTable& LazyTable::whole() const {
    if (is_loaded_) return *table_;
    const std::lock_guard lock(mutex_);
    if (!is_loaded_) {
        table_ = (detail_ == TableDetail::full ? SlotTable::of : SlotTable::outline_of)(blobs_,
                                                                                        *version_);
        is_loaded_ = true;
    }
    return *table_;
}

}  // namespace eindb::storage

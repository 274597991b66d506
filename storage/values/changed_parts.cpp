#include "storage/values/changed_parts.h"

#include <algorithm>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/exec/dense/mapped.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"

namespace eindb::storage {

void ChangedParts::add(const Content& a, const Content& b, const Region& window) {
    if (is_empty(window)) return;
    if (!have_same_blocks(a, b)) check_dense_extent(shape_of(window));
    for (const Region& changed : changed_regions(a, b)) {
        const std::optional<Region> region = intersection(changed, window);
        if (!region) continue;
        for (const Zone& zone : zones_) {
            zone.for_each_overlap(*region, [&](const Grid::Overlap& overlap) {
                check_job();
                const Region more = subregion(*region, overlap.in_region);
                Region& part = parts_.try_emplace(zone.key(overlap.number), more).first->second;
                part = hull(part, more);
            });
        }
    }
}

DensePtr ChangedParts::values(const Blobs& blobs, const Content& content, DType dtype) const {
    DensePtr values = dense_values(blobs, content, std::max(content.type.shape, guide_.type.shape));
    if (content.packing.cell != guide_.packing.cell) {
        Index bytes = 0;
        for (const auto& [key, part] : parts_) bytes += byte_count(values->dtype(), shape_of(part));
        const auto& blocked = dynamic_cast<const BlockedTensor&>(*values);
        // Walking one grid in the order of another may load each of its blocks many times.
        if (!stays_cached(std::min(bytes, revisited_bytes(blocked, guide_.packing.cell))))
            values = retile(values, whole(values->shape()), guide_.packing.cell);
    }
    return dense_view(dense::with_width(values, dtype));
}

}  // namespace eindb::storage

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/blocked.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"
#include "core/tensor/stored_blocks.h"

namespace eindb::dense {
namespace {

Grid grid_over(const DenseTensor& base) {
    const auto* stored = dynamic_cast<const StoredBlocks*>(&base);
    return stored != nullptr ? stored->grid() : block_grid(base.dtype(), base.shape());
}

/// A base tensor with some of its blocks replaced. Patching one again gives another over the same
/// base, which shares the blocks that did not change.
class PatchedTensor final : public BlockedTensor {
public:
    explicit PatchedTensor(DensePtr base)
        : BlockedTensor(base->dtype(), grid_over(*base)), base_(std::move(base)) {}

    PatchedTensor(const PatchedTensor& earlier, const Region& region, const DenseTensor& values)
        : BlockedTensor(earlier.dtype(), earlier.grid()),
          base_(earlier.base_),
          pool_(earlier.pool_),
          groups_(earlier.groups_) {
        std::vector<Grid::Overlap> overlaps;
        grid().for_each_overlap(region, [&](const auto& overlap) { overlaps.push_back(overlap); });
        std::vector<HeldBuffer> blocks(overlaps.size());
        parallel_for(std::ssize(overlaps),
                     [&](Index i) { blocks[i] = merge(overlaps[i], values); });
        for (std::size_t i = 0; i < overlaps.size(); ++i) {
            own_group(overlaps[i].number / group_size)[overlaps[i].number] = std::move(blocks[i]);
        }
    }

    Array block(Index number) const override {
        if (const auto group = groups_.find(number / group_size); group != groups_.end()) {
            const auto replaced = group->second->find(number);
            if (replaced != group->second->end()) return load_block(number, replaced->second);
        }
        return base_->read(grid().region(number));
    }

private:
    /// The table has two levels, so that a patch copies little of it.
    static constexpr Index group_size = 64;
    using Group = std::map<Index, HeldBuffer>;

    HeldBuffer merge(const Grid::Overlap& overlap, const DenseTensor& values) const {
        const Shape cell = shape_of(grid().region(overlap.number));
        if (shape_of(overlap.in_cell) == cell) return keep(values.read(overlap.in_region));
        const Array merged = Array::allocate(dtype(), cell);
        copy_elements(block(overlap.number), merged);
        values.read_into(overlap.in_region, merged.slice(overlap.in_cell));
        return keep(merged);
    }

    HeldBuffer keep(const Array& values) const {
        HeldBuffer kept = pool_.allocate(values.size_bytes());
        kept.fill([&](std::byte* out) {
            copy_elements(values, Array::over(dtype(), values.shape(), Buffer(Buffer(), out)));
        });
        return kept;
    }

    Group& own_group(Index number) {
        std::shared_ptr<Group>& group = groups_[number];
        if (group.use_count() != 1) {
            group = group ? std::make_shared<Group>(*group) : std::make_shared<Group>();
        }
        return *group;
    }

    DensePtr base_;
    BufferPool pool_;
    std::map<Index, std::shared_ptr<Group>> groups_;
};

}  // namespace

DensePtr patched(const DensePtr& base, const Region& region, const DensePtr& values) {
    if (is_empty(region)) return base;
    if (values->shape() == base->shape()) {
        return values->is_materialized() ? values : retile(values, region, std::nullopt);
    }
    check_dense_extent(values->shape());
    const DensePtr ordered = in_row_major(values, whole(values->shape()));
    if (const auto* earlier = dynamic_cast<const PatchedTensor*>(base.get())) {
        return std::make_shared<PatchedTensor>(*earlier, region, *ordered);
    }
    return std::make_shared<PatchedTensor>(PatchedTensor(base), region, *ordered);
}

}  // namespace eindb::dense

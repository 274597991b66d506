// Writes as layers of single-element edits, where a zero deletes. A layer is merged into the one
// below once it is half as large, so n writes leave about log n layers and cost n log n in all.

#include "core/exec/sparse/merge.h"
#include "core/exec/sparse/sorter.h"
#include "core/exec/sparse/views/view.h"

namespace eindb::sparse {
namespace {

/// A region of up to this many cells is cleared without looking at what it holds.
constexpr Index max_blind_cells = 64;

class Layered final : public SparseTensor {
public:
    /// The base comes first.
    explicit Layered(std::vector<SparsePtr> layers)
        : SparseTensor(layers[0]->dtype(), layers[0]->shape()), layers_(std::move(layers)) {}

    const std::vector<SparsePtr>& layers() const { return layers_; }

    bool is_materialized() const override { return layers_[0]->is_materialized(); }

    Cursor scan(const Region& region) const override {
        std::vector<Cursor> streams;
        streams.reserve(layers_.size());
        for (const SparsePtr& layer : layers_) streams.push_back(layer->scan(region));
        return transformed(overlaid(std::move(streams), shape()), without_zeros);
    }

private:
    std::vector<SparsePtr> layers_;
};

Cursor one_over_other(Cursor lower, Cursor upper, const Shape& shape) {
    std::vector<Cursor> streams;
    streams.push_back(std::move(lower));
    streams.push_back(std::move(upper));
    return overlaid(std::move(streams), shape);
}

SparsePtr with_layer(const SparsePtr& base, SparsePtr layer) {
    if (layer->known_count() == 0) return base;
    const auto* layered = dynamic_cast<const Layered*>(base.get());
    std::vector<SparsePtr> layers = layered != nullptr ? layered->layers() : std::vector{base};
    while (layers.size() > 1 && *layers.back()->known_count() <= 2 * *layer->known_count()) {
        layer = held(one_over_other(scan_all(*layers.back()), scan_all(*layer), base->shape()),
                     base->dtype(), base->shape());
        layers.pop_back();
    }
    layers.push_back(std::move(layer));
    return std::make_shared<Layered>(std::move(layers));
}

/// At least the cells of `region` that `base` fills.
Cursor filled_cells(const SparseTensor& base, const Region& region) {
    const std::optional<Index> cells = try_element_count(shape_of(region));
    if (!cells || *cells > max_blind_cells) return base.scan(region);
    return one_batch(grid_entries(region, Array::zeros(base.dtype(), {*cells})));
}

}  // namespace

SparsePtr edited(const SparsePtr& base, Cursor removed, Cursor added) {
    const DType dtype = base->dtype();
    Cursor zeros = transformed(std::move(removed), [dtype](const Entries& batch) {
        return Entries{batch.coordinates, Array::zeros(dtype, {batch.count()})};
    });
    Cursor edits = one_over_other(std::move(zeros), std::move(added), base->shape());
    return with_layer(base, held(std::move(edits), dtype, base->shape()));
}

SparsePtr patched(SparsePtr base, const Region& region, const SparsePtr& values) {
    if (is_empty(region)) return base;
    if (region == whole(base->shape()))
        return held(scan_all(*values), base->dtype(), base->shape());
    Cursor placed = transformed(
        scan_all(*values), [region](const Entries& batch) { return placed_in(region, batch); });
    return edited(base, filled_cells(*base, region), std::move(placed));
}

}  // namespace eindb::sparse

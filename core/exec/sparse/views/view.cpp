#include "core/exec/sparse/views/view.h"

#include "core/base/axes.h"
#include "core/exec/sparse/index/take_rows.h"
#include "core/exec/sparse/replayed.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/view.h"

namespace eindb::sparse {
namespace {

/// On how many leading axes the input's order is also the output's.
std::size_t ordered_axes(const IndexMap& map) {
    std::size_t count = 0;
    const auto skip_short_axes = [&] {
        while (count < map.shape.size() && map.shape[count] == 1) ++count;
    };
    skip_short_axes();
    for (const IndexMap::InputAxis& axis : map.input_axes) {
        if (!axis.follows || map.shape[*axis.follows] == 1) continue;
        if (*axis.follows != count || axis.step < 0) break;
        ++count;
        skip_short_axes();
    }
    return count;
}

/// Whether the map shows each element of `input` exactly once.
bool shows_all(const IndexMap& map, const Shape& input) {
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        const std::optional<std::size_t> follows = map.input_axes[axis].follows;
        if ((follows ? map.shape[*follows] : 1) != input[axis]) return false;
    }
    return true;
}

Entries in_output(const IndexMap& map, const Entries& entries) {
    const Index count = entries.count();
    Entries out{Array::allocate(DType::int64, {std::ssize(map.shape), count}), entries.values};
    for (std::size_t axis = 0; axis < map.shape.size(); ++axis) {
        if (map.shape[axis] == 1) std::fill_n(out.mutable_axis(axis), count, 0);
    }
    for (std::size_t axis = 0; axis < map.input_axes.size(); ++axis) {
        const auto [offset, step, follows] = map.input_axes[axis];
        if (!follows || map.shape[*follows] == 1) continue;
        const Index* from = entries.axis(axis);
        Index* to = out.mutable_axis(*follows);
        for (Index i = 0; i < count; ++i) to[i] = from[i] - offset;
        if (step == 1) continue;
        for (Index i = 0; i < count; ++i) to[i] /= step;
    }
    return out;
}

/// Slices, transposes, flips and new axes: an index map that repeats nothing.
class MappedView final : public ReplayedTensor {
public:
    MappedView(SparsePtr base, IndexMap map)
        : ReplayedTensor(base->dtype(), map.shape), base_(std::move(base)), map_(std::move(map)) {}

    const SparsePtr& base() const { return base_; }
    const IndexMap& map() const { return map_; }

    std::optional<Index> known_count() const override {
        return shows_all(map_, base_->shape()) ? base_->known_count() : std::nullopt;
    }

private:
    bool seeks(const Region& /*region*/) const override { return ordered_axes(map_) == rank(); }

    /// Null unless the view only steps through the rows, forward or back, and takes enough of them
    /// to be worth compressing all. That spares it a look at each entry, or a sort.
    Cursor by_rows() const {
        const Shape& input = base_->shape();
        if (rank() < 2 || rank() != input.size()) return nullptr;
        IndexMap stepped = IndexMap::identity(replaced(input, 0, shape()[0]));
        const Index step = map_.input_axes[0].step;
        stepped.input_axes[0] = {map_.input_axes[0].offset, step, 0};
        if (step == 1 || map_ != stepped || shape()[0] < input[0] / 8) return nullptr;
        return scan_cached_rows(*base_, map_.input_region(whole(shape()))[0], step < 0);
    }

    Cursor compute(const Region& region) const override {
        if (Cursor rows = region == whole(shape()) ? by_rows() : nullptr) return rows;
        Cursor entries =
            transformed(base_->scan(map_.input_region(region)),
                        [map = map_](const Entries& batch) { return in_output(map, batch); });
        return sorted(std::move(entries), dtype(), shape(), ordered_axes(map_));
    }

    SparsePtr base_;
    IndexMap map_;
};

bool changes_nothing(const IndexMap& map, const Shape& input) {
    if (map.shape != input) return false;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        const IndexMap::InputAxis& source = map.input_axes[axis];
        if (input[axis] != 1 && (source.follows != axis || source.step != 1)) return false;
    }
    return true;
}

}  // namespace

SparsePtr view(SparsePtr x, const IndexMap& map) {
    if (is_empty(whole(map.shape))) return zeros(x->dtype(), map.shape);
    if (changes_nothing(map, x->shape())) return x;

    // A broadcast is always the outermost view, where other operations can take it off.
    SparsePtr base = unbroadcast(x);
    IndexMap core{map.input_axes, Shape(map.shape.size(), 1)};
    for (std::size_t axis = 0; axis < base->rank(); ++axis) {
        IndexMap::InputAxis& source = core.input_axes[axis];
        if (base->shape()[axis] != x->shape()[axis]) source = {};
        if (source.follows) core.shape[*source.follows] = map.shape[*source.follows];
    }
    if (const auto* inner = dynamic_cast<const MappedView*>(base.get())) {
        core = inner->map().then(core);
        base = SparsePtr(inner->base());
    }
    if (!changes_nothing(core, base->shape())) {
        base = std::make_shared<MappedView>(std::move(base), std::move(core));
    }
    return broadcast(base, map.shape);
}

TensorPtr view_either(const TensorPtr& x, const IndexMap& map) {
    if (x->is_sparse() && !map.shape.empty()) return view(sparse_view(x), map);
    return strided_view(dense_view(x), map);
}

TensorPtr sliced(const TensorPtr& x, const Region& region) {
    return view_either(x, IndexMap::sliced(region));
}

TensorPtr rearranged(const TensorPtr& x, const Axes& permutation) {
    return view_either(x, IndexMap::permuted(x->shape(), permutation));
}

SparsePtr transposed(const SparsePtr& x, const Axes& permutation) {
    return view(x, IndexMap::permuted(x->shape(), permutation));
}

Untransposed untransposed(const SparsePtr& x) {
    const SparsePtr core = unbroadcast(x);
    const auto* mapped = dynamic_cast<const MappedView*>(core.get());
    if (mapped == nullptr || !mapped->map().reorders()) return {x, all_axes(x->rank())};
    Axes order;
    for (const IndexMap::InputAxis& axis : mapped->map().input_axes) {
        if (axis.follows) order.push_back(*axis.follows);
    }
    order = joined(order, axes_except(order, x->rank()));
    return {transposed(x, order), order};
}

Index count_entries(const SparseTensor& x) {
    const SparsePtr core = unbroadcast(sparse_view(x.shared_from_this()));
    const std::optional<Index> known = core->known_count();
    Index count = known ? *known : count_rest(*scan_all(*untransposed(core).tensor));
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        if (core->shape()[axis] == 1) count = checked_multiply(count, x.shape()[axis]);
    }
    return count;
}

}  // namespace eindb::sparse

#include "core/base/axes.h"
#include "core/exec/sparse/math/join.h"
#include "core/exec/sparse/math/lookup.h"
#include "core/exec/sparse/merge.h"
#include "core/exec/sparse/replayed.h"
#include "core/exec/sparse/sorter.h"
#include "core/exec/sparse/views/view.h"

namespace eindb::sparse {
namespace {

/// Either a sparse tensor of the result's rank, or a dense one and the axes that index it.
struct MapOperand {
    SparsePtr sparse;
    DensePtr dense;
    Axes axes;
};

/// One kernel on sparse operands of one shape, and on dense ones where those are filled.
class Mapped final : public SparseTensor {
public:
    Mapped(Kernel kernel, DType dtype, Shape shape, Unfilled unfilled,
           const std::vector<MapOperand>& operands)
        : SparseTensor(dtype, std::move(shape)), kernel_(kernel), unfilled_(unfilled) {
        for (const MapOperand& operand : operands) {
            if (operand.sparse) sparse_.push_back(broadcast(operand.sparse, this->shape()));
        }
        for (const MapOperand& operand : operands) {
            lookups_.push_back(operand.sparse
                                   ? nullptr
                                   : std::make_unique<DenseLookup>(operand.dense, operand.axes,
                                                                   sparse_[0]->known_count()));
        }
    }

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        const auto self = shared_from_this();
        if (sparse_.size() == 1) {
            const auto apply = [this, self](const Entries& batch) {
                return evaluate(batch, {batch.values});
            };
            const Index size = lookup_batch_size();
            if (size <= batch_entries()) return transformed(sparse_[0]->scan(region), apply);
            return rebatched(transformed(rebatched(sparse_[0]->scan(region), size, size), apply));
        }
        std::vector<Cursor> streams;
        streams.reserve(sparse_.size());
        for (const SparsePtr& operand : sparse_) streams.push_back(operand->scan(region));
        return merged(std::move(streams), shape(),
                      [this, self](const Union& stretch) { return evaluate(stretch); });
    }

private:
    Index lookup_batch_size() const {
        Index size = 0;
        for (const auto& lookup : lookups_) {
            if (lookup) size = std::max(size, lookup->batch_size(1));
        }
        return size;
    }

    Entries evaluate(const Union& stretch) const {
        std::vector<Array> values;
        for (std::size_t i = 0; i < sparse_.size(); ++i) {
            const Union::Member& member = stretch.members[i];
            values.push_back(Array::zeros(sparse_[i]->dtype(), {stretch.count()}));
            if (!member.slots.empty()) put(member.values, member.slots, values.back());
        }
        const Entries all{stretch.coordinates, values[0]};
        if (unfilled_ == Unfilled::computed) return evaluate(all, values);

        const Positions filled = filled_slots(stretch);
        for (Array& column : values) column = take(column, filled);
        return evaluate(take(all, filled), values);
    }

    Positions filled_slots(const Union& stretch) const {
        const Positions& first = stretch.members[0].slots;
        if (unfilled_ == Unfilled::zero_in_first) return first;
        const Positions& second = stretch.members[1].slots;
        Positions both;
        std::set_intersection(first.begin(), first.end(), second.begin(), second.end(),
                              std::back_inserter(both));
        return both;
    }

    Entries evaluate(const Entries& at, const std::vector<Array>& sparse_values) const {
        if (at.count() == 0) return at;
        std::vector<Array> operands;
        operands.reserve(lookups_.size());
        auto next = sparse_values.begin();
        for (const auto& lookup : lookups_)
            operands.push_back(lookup ? lookup->gather(at) : *next++);
        return without_zeros({at.coordinates, apply_kernel(kernel_, operands, dtype())});
    }

    Kernel kernel_;
    Unfilled unfilled_;
    std::vector<SparsePtr> sparse_;
    /// One for each operand, null for those that are sparse.
    std::vector<std::unique_ptr<DenseLookup>> lookups_;
};

/// Values of two operands that broadcast together, only where both are filled.
class Intersection final : public ReplayedTensor {
public:
    using Values = std::function<Array(const Array& left, const Array& right)>;

    Intersection(SparsePtr left, SparsePtr right, DType dtype, Values values)
        : ReplayedTensor(dtype, broadcast_shapes(left->shape(), right->shape())),
          left_(std::move(left)),
          right_(std::move(right)),
          values_(std::move(values)) {}

private:
    static SparsePtr part_behind(const SparsePtr& x, Region region) {
        for (std::size_t axis = 0; axis < x->rank(); ++axis) {
            if (x->shape()[axis] == 1) region[axis] = {0, 1};
        }
        return sparse_view(sliced(x, region));
    }

    static Join make_join(const SparsePtr& left, const SparsePtr& right, const Values& values) {
        const std::size_t rank = left->rank();
        Axes shared;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            if (left->shape()[axis] > 1 && right->shape()[axis] > 1) shared.push_back(axis);
        }
        const Axes order = joined(shared, axes_except(shared, rank));
        const auto combine = [=, shape = left->shape()](const Entries& a, const Entries& b) {
            // `a` was gathered for this call alone, so its coordinates can be filled in.
            for (std::size_t axis = 0; axis < rank; ++axis) {
                if (shape[order[axis]] != 1) continue;
                std::copy_n(b.axis(axis), b.count(), a.mutable_axis(order[axis]));
            }
            return without_zeros({a.coordinates, values(a.values, b.values)});
        };
        return {left, shared, transposed(right, order), combine};
    }

    bool seeks(const Region& /*region*/) const override { return false; }

    Cursor compute(const Region& region) const override {
        const SparsePtr left = part_behind(left_, region);
        const Join join = make_join(left, part_behind(right_, region), values_);
        Cursor pairs = join.pairs(whole(left->shape()));
        if (region != whole(shape())) {
            pairs = transformed(std::move(pairs), [region](const Entries& batch) {
                return placed_in(region, batch);
            });
        }
        const std::size_t ordered = join.keeps_order() ? ordered_axes(left->shape(), region) : 0;
        return sorted(std::move(pairs), dtype(), shape(), ordered);
    }

    /// The left side orders the axes before the first that it lacks. The right orders the rest, if
    /// the left has none of those.
    static std::size_t ordered_axes(const Shape& left, const Region& region) {
        const auto lacking = std::ranges::mismatch(left, region, {}, {}, &Range::count).in1;
        const bool has_more = std::any_of(lacking, left.end(), [](Index n) { return n > 1; });
        return has_more ? lacking - left.begin() : left.size();
    }

    SparsePtr left_;
    SparsePtr right_;
    Values values_;
};

/// `Mapped`, or for sparse operands that must not be expanded, a join.
SparsePtr map_in_order(Kernel kernel, DType dtype, const Shape& shape, Unfilled unfilled,
                       std::vector<MapOperand> operands) {
    if (unfilled == Unfilled::computed || operands.size() == 1 || !operands[0].sparse ||
        !operands[1].sparse) {
        return std::make_shared<Mapped>(kernel, dtype, shape, unfilled, operands);
    }
    SparsePtr& a = operands[0].sparse;
    SparsePtr& b = operands[1].sparse;
    if (unfilled == Unfilled::zero_in_any && a->shape() != b->shape()) {
        const bool swapped = cell_count(a->shape()) < cell_count(b->shape());
        const auto values = [=](const Array& left, const Array& right) {
            return apply_kernel(kernel, {swapped ? right : left, swapped ? left : right}, dtype);
        };
        return std::make_shared<Intersection>(swapped ? b : a, swapped ? a : b, dtype, values);
    }
    if (b->shape() != shape) {
        b = std::make_shared<Intersection>(broadcast(a, shape), b, b->dtype(),
                                           [](const Array&, const Array& right) { return right; });
    }
    return std::make_shared<Mapped>(kernel, dtype, shape, unfilled, operands);
}

MapOperand map_operand(const TensorPtr& x, std::size_t rank) {
    const std::size_t missing = rank - x->rank();
    if (!x->is_sparse() || (x->rank() == 0 && missing > 0)) {
        return {.dense = dense_view(x), .axes = axis_run(missing, x->rank())};
    }
    const Shape padded = joined(Shape(missing, 1), x->shape());
    return {.sparse = unbroadcast(view(sparse_view(x), IndexMap::broadcast(x->shape(), padded)))};
}

/// The order of axes in which the operands of `shape` need no sort, if they have one in common.
/// A large dense operand is better read in its own order.
Axes common_order(const std::vector<MapOperand>& operands, const Shape& shape) {
    std::optional<Axes> common;
    for (const MapOperand& operand : operands) {
        if (operand.dense &&
            cell_count(operand.dense->shape()) * item_size(operand.dense->dtype()) >
                static_cast<double>(Reservation::capacity()) / 2) {
            return all_axes(shape.size());
        }
        if (operand.dense || operand.sparse->shape() != shape) continue;
        const Axes order = untransposed(operand.sparse).order;
        if (common && order != *common) return all_axes(shape.size());
        common = order;
    }
    return common.value_or(all_axes(shape.size()));
}

}  // namespace

/// Broadcasts and transposes that the operands share are applied last, where they may cancel out.
SparsePtr map(Kernel kernel, DType dtype, Unfilled unfilled,
              const std::vector<TensorPtr>& operands) {
    Shape shape;
    for (const TensorPtr& x : operands) shape = broadcast_shapes(shape, x->shape());
    if (is_empty(whole(shape))) return zeros(dtype, shape);

    std::vector<MapOperand> cores;
    Shape core_shape(shape.size(), 1);
    for (const TensorPtr& x : operands) {
        const MapOperand& core = cores.emplace_back(map_operand(x, shape.size()));
        core_shape = broadcast_shapes(core_shape, core.sparse ? core.sparse->shape() : x->shape());
    }
    const Axes order = common_order(cores, core_shape);
    const Axes back = inverse_of(order);
    for (MapOperand& core : cores) {
        if (core.sparse) core.sparse = transposed(core.sparse, order);
        core.axes = pick(back, core.axes);
    }
    const SparsePtr result =
        map_in_order(kernel, dtype, pick(core_shape, order), unfilled, std::move(cores));
    return broadcast(transposed(result, back), shape);
}

}  // namespace eindb::sparse

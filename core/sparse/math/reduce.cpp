#include <cmath>
#include <limits>

#include "core/kernels/table.h"
#include "core/sparse/axes.h"
#include "core/sparse/math/folds.h"
#include "core/sparse/math/table_sums.h"
#include "core/sparse/sorter.h"
#include "core/sparse/views/view.h"

namespace eindb::sparse {
namespace {

/// A reduction's axes, arranged to follow the order in which its operand scans best.
struct ReductionOrder {
    Untransposed source;
    Axes kept;     ///< Axes of the operand, in the source's order.
    Axes reduced;  ///< Likewise.
    Axes back;     ///< Transposes a result over `kept` into the operand's order.

    ReductionOrder(const SparsePtr& x, const Axes& axes) : source(untransposed(x)) {
        for (const std::size_t axis : source.order) {
            (std::binary_search(axes.begin(), axes.end(), axis) ? reduced : kept).push_back(axis);
        }
        back = all_axes(kept.size());
        std::sort(back.begin(), back.end(),
                  [&](std::size_t a, std::size_t b) { return kept[a] < kept[b]; });
    }

    Axes grouped() const { return joined(kept, reduced); }
};

/// One entry for each group that has entries and does not fold to zero.
SparsePtr fold_groups(const SparseTensor& x, std::size_t kept, const Fold& fold, DType dtype) {
    const Axes leading = all_axes(kept);
    // Exact batches make the rounding independent of how the entries arrive.
    GroupReader reader(rebatched(scan_all(x), batch_entries(), batch_entries()), kept);
    Cursor results = from_tasks([&]() -> Task {
        const std::optional<GroupReader::Groups> groups = reader.next();
        if (!groups) return {};
        if (!groups->oversized) {
            return [&, entries = groups->entries] {
                Positions starts = group_starts(entries, kept);
                const Array values = fold.fold_each(entries, starts);
                starts.pop_back();
                return without_zeros(
                    {with_axes(take(entries, starts), leading).coordinates, values});
            };
        }
        std::optional<Entries> first = groups->entries;
        const Array value = fold.fold_one(
            [&] { return first ? std::exchange(first, std::nullopt) : reader.rest_of_group(); });
        const Entries result{with_axes(groups->entries.slice(0, 1), leading).coordinates, value};
        return [result] { return without_zeros(result); };
    });
    return held(std::move(results), dtype, pick(x.shape(), leading));
}

TensorPtr filled_with(double value, DType dtype, Shape shape) {
    return array_tensor(Array::filled(Scalar::floating(value).cast(dtype), std::move(shape)));
}

TensorPtr reduce_nothing(Reduction reduction, DType dtype, Shape shape) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    switch (reduction) {
        case Reduction::prod:
        case Reduction::all: return filled_with(1, dtype, std::move(shape));
        case Reduction::mean: return filled_with(nan, dtype, std::move(shape));
        default: return zeros(dtype, std::move(shape));
    }
}

}  // namespace

TensorPtr reduce(Reduction reduction, const SparsePtr& x, const Axes& axes, DType dtype) {
    if (is_empty(whole(x->shape()))) {
        return reduce_nothing(reduction, dtype, without_axes(x->shape(), axes));
    }
    ReductionOrder order(x, axes);
    if (reduction == Reduction::sum || reduction == Reduction::mean) {
        const double divisor =
            reduction == Reduction::mean ? cell_count(pick(x->shape(), axes)) : 1;
        const Axes kept = pick(inverse_of(order.source.order), order.kept);
        if (const DensePtr sums = table_sums(*order.source.tensor, kept, divisor, dtype)) {
            return rearranged(sums, order.back);
        }
    }
    if (reduction == Reduction::argmin || reduction == Reduction::argmax) order.reduced = axes;
    const SparsePtr grouped = transposed(x, order.grouped());
    const auto fold = Fold::of(reduction, x->dtype(), dtype, grouped->shape(), order.kept.size());
    return transposed(fold_groups(*grouped, order.kept.size(), *fold, dtype), order.back);
}

TensorPtr variance(const SparsePtr& x, const Axes& axes, double ddof, DType dtype) {
    const Shape shape = without_axes(x->shape(), axes);
    const double divisor = cell_count(pick(x->shape(), axes)) - ddof;
    if (is_empty(whole(x->shape()))) return reduce_nothing(Reduction::mean, dtype, shape);
    if (divisor <= 0) {
        // NumPy divides by zero, so even cells without entries give NaN.
        const SparsePtr infinity = sparse_view(
            filled_with(std::numeric_limits<double>::infinity(), DType::float64, shape));
        constexpr auto computed = ElementwiseNode::Unfilled::computed;
        const SparsePtr wide = map(find_kernel("mul", DType::float64), DType::float64, computed,
                                   {variance(x, axes, 0, DType::float64), infinity});
        return map(cast_kernel(DType::float64, dtype), dtype, computed, {wide});
    }
    const ReductionOrder order(x, axes);
    const SparsePtr grouped = transposed(x, order.grouped());
    const auto fold =
        Fold::of_spread(divisor, x->dtype(), dtype, grouped->shape(), order.kept.size());
    return transposed(fold_groups(*grouped, order.kept.size(), *fold, dtype), order.back);
}

}  // namespace eindb::sparse

#include "core/exec/dense/reduce.h"

#include <algorithm>
#include <utility>

#include "core/base/axes.h"
#include "core/base/parallel.h"
#include "core/exec/sparse/math/group_reducer.h"
#include "core/exec/sparse/math/row_blocks.h"
#include "core/exec/sparse/math/table_sums.h"
#include "core/exec/sparse/sorter.h"
#include "core/exec/sparse/views/view.h"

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

/// One entry for each group that has entries and does not reduce to zero.
SparsePtr reduce_groups(const SparseTensor& x, std::size_t kept, const GroupReducer& reducer,
                        DType dtype) {
    const Axes leading = all_axes(kept);
    // Exact batches make the rounding independent of how the entries arrive.
    GroupReader reader(rebatched(scan_all(x), batch_entries(), batch_entries()), kept);
    Cursor results = from_tasks([&]() -> Task {
        const std::optional<GroupReader::Groups> groups = reader.next();
        if (!groups) return {};
        if (!groups->oversized) {
            return [&, entries = groups->entries] {
                Positions starts = group_starts(entries, kept);
                const Array values = reducer.reduce_each(entries, starts);
                starts.pop_back();
                return without_zeros(
                    {with_axes(take(entries, starts), leading).coordinates, values});
            };
        }
        std::optional<Entries> first = groups->entries;
        const Array value = reducer.reduce_one(
            [&] { return first ? std::exchange(first, std::nullopt) : reader.rest_of_group(); });
        const Entries result{with_axes(groups->entries.slice(0, 1), leading).coordinates, value};
        return [result] { return without_zeros(result); };
    });
    return held(std::move(results), dtype, pick(x.shape(), leading));
}

/// The least or the greatest of all cells, which may be taken in any order, so by the dense
/// kernels. Null for other reductions, or if the values cannot be cached.
TensorPtr overall_extreme(const SparseTensor& x, const ReductionKernel& kernel) {
    const Reducer& reducer = *kernel.reducer;
    if (&reducer != real_reducer("min", x.dtype()) && &reducer != real_reducer("max", x.dtype())) {
        return nullptr;
    }
    const std::optional<RowBlocks> blocks = cached_values(x);
    if (!blocks) return nullptr;
    const auto extreme_of = [&](const Array& values, std::byte* out) {
        const Buffer state = allocate_buffer(reducer.state_size);
        reducer.start(state.get(), 1);
        reducer.add({.data = values.data(), .depth = values.size()}, state.get());
        reducer.finish(state.get(), 1, out, 1);
    };
    // A last zero stands for the unfilled cells.
    const Index gaps = try_element_count(x.shape()) == x.known_count() ? 0 : 1;
    const Array extremes = Array::zeros(x.dtype(), {std::ssize(*blocks) + gaps});
    parallel_for(std::ssize(*blocks), [&](Index i) {
        extreme_of((*blocks)[i]->values, extremes.mutable_data() + i * reducer.item_size);
    });
    const Array result = Array::allocate(x.dtype(), {});
    extreme_of(extremes, result.mutable_data());
    return array_tensor(result);
}

/// Each result is that of no elements.
TensorPtr reduce_nothing(const ReductionKernel& kernel, Shape shape) {
    const Array none = GroupReducer(kernel, {0}).reduce_one([] { return std::nullopt; });
    return array_tensor(Array::filled(none.item(), std::move(shape)));
}

}  // namespace

TensorPtr reduce(const SparsePtr& x, const Axes& axes, const ReductionKernel& kernel) {
    Shape shape = without_axes(x->shape(), axes);
    if (is_empty(whole(shape))) return zeros(kernel.dtype, std::move(shape));
    if (is_empty(whole(x->shape()))) return reduce_nothing(kernel, std::move(shape));
    // NumPy divides by zero, so even a group without entries gives NaN.
    if (kernel.divisor == 0) return dense::reduce(dense_view(x), axes, kernel);

    ReductionOrder order(x, axes);
    if (order.kept.empty()) {
        if (TensorPtr extreme = overall_extreme(*order.source.tensor, kernel)) return extreme;
    }
    if (kernel.reducer->summands != Summands::none) {
        const Axes kept = pick(inverse_of(order.source.order), order.kept);
        if (const DensePtr sums = table_sums(*order.source.tensor, kept, kernel)) {
            return rearranged(sums, order.back);
        }
    }
    if (kernel.reducer->uses_positions) order.reduced = axes;
    const SparsePtr grouped = transposed(x, order.grouped());
    const GroupReducer reducer(kernel, pick(x->shape(), order.reduced));
    return transposed(reduce_groups(*grouped, order.kept.size(), reducer, kernel.dtype),
                      order.back);
}

}  // namespace eindb::sparse

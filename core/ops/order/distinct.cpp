#include "core/base/axes.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/groups.h"
#include "core/ops/order.h"
#include "core/ops/reduce.h"
#include "core/ops/scan.h"
#include "core/ops/times.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

Expr integer(Index value) { return number(Scalar::integer(value)); }

Expr true_positions(const Expr& mask) { return flatten(argwhere(mask)); }

/// For each true element of a vector, how many come before it.
Expr true_ranks(const Expr& mask) { return cumsum(cast(mask, DType::int64), 0) - integer(1); }

/// Whether each slice along axis 0, which is not empty, is the first or `differs` from the last.
template <class Differs>
Expr run_starts(const Expr& sorted, const Differs& differs) {
    const Index pairs = sorted.shape()[0] - 1;
    const Expr changes = differs(narrow(sorted, 0, 0, pairs), narrow(sorted, 0, 1, pairs));
    return concatenate({full({1}, Scalar::boolean(true)), changes}, 0);
}

/// From the slices in `order`, and where each run of equal ones starts.
Distinct from_runs(const Expr& sorted, const Expr& order, const Expr& is_start) {
    const Index length = sorted.shape()[0];
    const bool all_differ = evaluate(reduction::all(is_start, {0})).item().to_bool();
    const Expr starts = all_differ ? iota({length}) : true_positions(is_start);
    return {.values = all_differ ? sorted : take(sorted, starts, 0),
            .firsts = take(order, starts, 0),
            .inverse = unsorted(true_ranks(is_start), order),
            .counts = diff(concatenate({starts, full({1}, Scalar::integer(length))}, 0), 1, 0)};
}

/// Integers that lie close together are counted instead of sorted.
std::optional<Distinct> by_counting(const Expr& x) {
    if (!is_integral(x.dtype()) || x.dtype() == DType::uint64) return std::nullopt;
    const Expr numbers = cast(x, DType::int64);
    const Array ends =
        evaluate(stack({reduction::min(numbers, {0}), reduction::max(numbers, {0})}, 0));
    const Index least = ends.data<Index>()[0];
    const auto span = static_cast<std::uint64_t>(ends.data<Index>()[1]) - least;
    if (std::cmp_greater(span, std::min(x.shape()[0], 32 * box_elements(DType::int64)))) {
        return std::nullopt;
    }
    const auto size = static_cast<Index>(span) + 1;
    const Expr bins = numbers - integer(least);
    const Expr counts = scatter_reduce(bins, bins, {Statistic::count}, size, 0);
    hold({counts});
    const Expr used = true_positions(counts);
    const Expr firsts = scatter_reduce(iota(x.shape()), bins, {Statistic::min}, size, 0);
    return Distinct{.values = cast(used + integer(least), x.dtype()),
                    .firsts = take(firsts, used, 0),
                    .inverse = used.shape()[0] == size
                                   ? bins
                                   : take(true_ranks(cast(counts, DType::boolean)), bins, 0),
                    .counts = take(counts, used, 0)};
}

Distinct of_nothing(const Expr& x) {
    const Expr none = full({0}, Scalar::integer(0));
    return {x, none, none, none};
}

/// A number for each row of a matrix, in the rows' lexical order. Each round ranks the pairs of
/// neighbouring columns, which halves their number.
Expr row_ranks(const Expr& rows) {
    const Index count = rows.shape()[0];
    if (rows.shape()[1] == 0) return full({count}, Scalar::integer(0));
    Expr ranks = reshape(ranks_of(flatten(rows)), rows.shape());
    for (Index width = rows.shape()[1]; width > 1; width = ranks.shape()[1]) {
        if (width % 2 == 1) ranks = concatenate({ranks, full({count, 1}, Scalar::integer(0))}, 1);
        const Index radix = count * width;
        checked_multiply(radix, radix);
        const Expr pairs = subscript(ranks, {Slice{}, Slice{0, {}, 2}}) * integer(radix) +
                           subscript(ranks, {Slice{}, Slice{1, {}, 2}});
        ranks = reshape(ranks_of(flatten(pairs)), pairs.shape());
    }
    return flatten(ranks);
}

}  // namespace

Expr ranks_of(const Expr& x) {
    if (!is_complex(x.dtype())) return distinct(x, Nans::equal).inverse;
    // Those with a NaN are ordered too, by where it is and by their other part.
    const Expr real = op::real(x);
    const Expr imag = op::imag(x);
    const Expr nans = cast(op::isnan(real), real.dtype()) * integer(2) + op::isnan(imag);
    return row_ranks(stack({nans, real, imag}, 1));
}

Distinct distinct(const Expr& vector, Nans nans) {
    const Expr x = with_layout(vector, Layout::dense);
    if (x.shape()[0] == 0) return of_nothing(x);
    if (std::optional<Distinct> counted = by_counting(x)) return *std::move(counted);

    const Expr sorted = sort(x, 0);
    hold({sorted});
    const bool joins_nans = nans == Nans::equal && has_nan(x.dtype());
    const Expr is_start = run_starts(sorted, [&](const Expr& last, const Expr& next) {
        // Only NaN follows NaN.
        return joins_nans ? op::logical_and(op::ne(last, next), op::eq(last, last))
                          : op::ne(last, next);
    });
    Distinct found = from_runs(sorted, argsort(x, 0), is_start);
    const bool are_few = found.values.shape()[0] <= box_elements(x.dtype());
    if (are_few && !is_complex(x.dtype()) && (joins_nans || !has_nan(x.dtype()))) {
        found.inverse = search_sorted(found.values, x, Side::left);
    }
    return found;
}

Distinct distinct_slices(const Expr& x) {
    const Expr slices = with_layout(x, Layout::dense);
    const Index count = x.shape()[0];
    if (count == 0) return of_nothing(slices);
    const Expr order =
        argsort(row_ranks(reshape(slices, {count, element_count(x.shape()) / count})), 0);
    const Expr sorted = take(slices, order, 0);
    hold({order, sorted});
    return from_runs(sorted, order, run_starts(sorted, [&](const Expr& last, const Expr& next) {
                         return reduction::any(op::ne(last, next), axis_run(1, x.rank() - 1));
                     }));
}

}  // namespace eindb

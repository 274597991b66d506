#include "core/ops/reduce/statistics.h"

#include <limits>

#include "core/ops/computed_as.h"
#include "core/ops/elementwise.h"
#include "core/ops/grad.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The dtype of a statistic of `x`.
DType inexact_dtype(const Expr& x) { return is_inexact(x.dtype()) ? x.dtype() : DType::float64; }

/// `x` in the dtype that its statistics are computed in, so that halves are rounded only once.
Expr widened(const Expr& x) { return cast(x, compute_dtype(inexact_dtype(x))); }

Expr squared_magnitude(const Expr& x) {
    if (!is_complex(x.dtype())) return op::square(x);
    return squared_magnitude(op::real(x)) + squared_magnitude(op::imag(x));
}

Expr wide_norm(const Expr& x, const Axes& axes, bool keepdims, double order) {
    if (order == 2) return op::root_of_squares(sum(squared_magnitude(x), axes, keepdims));
    const Expr magnitudes = op::abs(x);
    if (order == 0) {
        const Expr nan_as_one = where(op::isnan(x), number(1.0), magnitudes);
        return sum(op::sign(nan_as_one), axes, keepdims);
    }
    if (order == -infinite) return reduction::min(magnitudes, axes, keepdims);
    if (order == infinite && reduced_count(x, axes) > 0) {
        return reduction::max(magnitudes, axes, keepdims);
    }
    if (order == 1 || order == infinite) return sum(magnitudes, axes, keepdims);
    const Expr total = sum(op::pow(magnitudes, number(order)), axes, keepdims);
    return op::pow(total, number(1 / order));
}

/// What to take from `x` before `exp`, so that nothing overflows. It cancels out of the result, so
/// no gradient need flow through it.
Expr exponent_shift(const Expr& x, const Axes& axes) {
    if (reduced_count(x, axes) == 0) return full({}, Scalar::zero(x.dtype()));
    return detach(reduction::max(op::real(x), axes, true));
}

/// How many cells along `axes` are not zero, as float64.
Expr filled_count(const Expr& x, const Axes& axes) {
    return cast(sum(cast(x, DType::boolean), axes, true), DType::float64);
}

/// The sum along `axes` of a `term` for each unfilled cell, even if the term is not finite.
Expr for_each_unfilled(const Expr& x, const Axes& axes, const Expr& term) {
    const Expr count = cast(number(reduced_count(x, axes)) - filled_count(x, axes), term.dtype());
    return where(count, count * term, number(0.0));
}

/// `x - offset` where `x` is filled, and zero elsewhere.
Expr entries_less(const Expr& x, const Expr& offset) {
    return x - cast(x, DType::boolean) * offset;
}

/// `sum(exp(x - shift))`, which for a sparse `x` costs only its entries.
Expr sum_of_exponentials(const Expr& x, const Expr& shift, const Axes& axes) {
    Expr total = sum(op::exp(x - shift), axes, true);
    if (!x.is_sparse() || x.rank() == 0) return total;
    const Expr shifted = entries_less(x, shift);
    // An entry that equals the shift is no longer filled, and gives 1.
    const Expr ones = cast(filled_count(x, axes) - filled_count(shifted, axes), x.dtype());
    const Expr others = sum(op::exp_of_entries(shifted), axes, true);
    const Expr zeros = for_each_unfilled(x, axes, op::exp(-shift));
    return computed_as(total, with_layout(others + ones + zeros, total.layout()));
}

/// The elements that are not NaN, and how many there are along `axes`.
struct Present {
    Present(const Expr& values, const Axes& reduced)
        : x(widened(values)), is_missing(op::isnan(x)), axes(reduced) {}

    Expr or_else(double filler) const { return where(is_missing, number(filler), x); }
    Expr count() const {
        const Expr missing = sum(is_missing, axes, true);
        return cast(number(reduced_count(x, axes)) - missing, real_dtype(x.dtype()));
    }
    Expr total() const { return with_layout(sum(or_else(0), axes, true), Layout::dense); }
    Expr mean() const { return total() / count(); }

    /// The sum of squared distances from `center`, which for a sparse `x` costs only its entries.
    Expr squares_about(const Expr& center) const {
        Expr squares =
            sum(squared_magnitude(where(is_missing, number(0.0), x - center)), axes, true);
        if (!x.is_sparse() || x.rank() == 0) return squares;
        const Expr filled = sum(squared_magnitude(entries_less(or_else(0), center)), axes, true);
        const Expr zeros = for_each_unfilled(x, axes, squared_magnitude(center));
        return computed_as(squares, with_layout(filled + zeros, squares.layout()));
    }

    Expr extreme(const Reduction& end) const {
        const Expr found = end(or_else(&end == &reduction::min ? infinite : -infinite), axes, true);
        return where(reduction::all(is_missing, axes, true), number(not_a_number), found);
    }

    Expr x;
    Expr is_missing;
    Axes axes;
};

/// Gives a dense `result`, which has kept the reduced axes, its final shape and dtype.
Expr finished(const Expr& result, const Axes& axes, bool keepdims, DType dtype) {
    return with_layout(cast(keepdims ? result : squeeze(result, axes), dtype), Layout::dense);
}

}  // namespace

Expr variance(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    if (!is_complex(x.dtype())) return reduction::real_variance(x, axes, keepdims, ddof);
    return variance(op::real(x), axes, keepdims, ddof) +
           variance(op::imag(x), axes, keepdims, ddof);
}

Expr standard_deviation(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    const Expr root = op::root_of_squares(variance(widened(x), axes, keepdims, ddof));
    return cast(root, real_dtype(inexact_dtype(x)));
}

Expr vector_norm(const Expr& x, const Axes& axes, bool keepdims, double order) {
    return cast(wide_norm(widened(x), axes, keepdims, order), real_dtype(inexact_dtype(x)));
}

Expr logsumexp(const Expr& x, const Axes& axes, bool keepdims) {
    const Expr wide = widened(x);
    const Expr highest = exponent_shift(wide, axes);
    const Expr shift = where(op::isfinite(highest), highest, number(0.0));
    const Expr total = sum_of_exponentials(wide, shift, axes);
    return finished(op::log(total) + shift, axes, keepdims, inexact_dtype(x));
}

Expr softmax(const Expr& x, const Axes& axes) {
    const Expr wide = widened(x);
    const Expr shift = exponent_shift(wide, axes);
    // Two nodes for the same values: computing them twice is cheaper than holding them.
    const auto weights = [&] { return op::exp(wide - shift); };
    return cast(weights() / sum(weights(), axes, true), inexact_dtype(x));
}

Expr reduce_ignoring_nan(const Reduction& reduce, const Expr& x, const Axes& axes, bool keepdims) {
    if (!is_inexact(x.dtype())) return with_layout(reduce(x, axes, keepdims), Layout::dense);
    const Present present(x, axes);
    if (&reduce == &reduction::sum) return finished(present.total(), axes, keepdims, x.dtype());
    if (&reduce == &reduction::mean) return finished(present.mean(), axes, keepdims, x.dtype());
    return finished(present.extreme(reduce), axes, keepdims, x.dtype());
}

Expr variance_ignoring_nan(const Expr& x, const Axes& axes, bool keepdims, double ddof) {
    if (!is_inexact(x.dtype()))
        return with_layout(variance(x, axes, keepdims, ddof), Layout::dense);
    const Present present(x, axes);
    const Expr count = present.count();
    const Expr mean = present.total() / count;
    const Expr freedom = count - number(ddof);
    const Expr spread = present.squares_about(mean) / freedom;
    const Expr has_freedom = op::gt(freedom, number(0.0));
    return finished(where(has_freedom, spread, number(not_a_number)), axes, keepdims,
                    real_dtype(x.dtype()));
}

}  // namespace eindb

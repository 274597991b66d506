#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/graph/expr.h"
#include "core/kernels/unfilled.h"

namespace eindb {

/// What a reduction's gradient rule is given. `result` and `grad` lack the reduced axes.
struct ReductionBackward {
    const Expr& x;
    const Axes& axes;
    const Expr& result;
    const Expr& grad;
    /// What the kernel's result was divided by.
    double divisor;
};

/// All that defines a reduction, for both layouts, apart from its kernels. Calling it builds the
/// nodes, with NumPy's result dtype.
struct Reduction {
    /// How the registry offers it: with or without a `dtype` parameter, or not at all.
    enum class Offer : std::uint8_t { plain, with_dtype, internal };

    std::string_view name;
    std::array<std::string_view, 2> aliases{};
    std::string_view summary{};
    /// The result's dtype, given the operand's.
    DType (*typing)(DType);
    /// Whether the kernel takes the operand as it is, rather than cast to the result's dtype.
    bool takes_any_dtype = false;
    /// The name of its row of kernels, if that is not `name`.
    std::string_view kernel{};
    /// Whether reducing nothing gives the kernel's identity. Otherwise it is an error.
    bool has_identity = true;
    /// Whether the kernel's result is divided by the number of elements, less `ddof`.
    bool averages = false;
    UnfilledCells unfilled = UnfilledCells::ignored;
    /// Whether the result is dense even for a sparse operand.
    bool is_dense = false;
    /// Null where none flows.
    Expr (*gradient)(const ReductionBackward&) = nullptr;
    Offer offer = Offer::plain;

    /// `axes` may come in any order. Positions count row-major over all of them.
    Expr operator()(const Expr& x, const Axes& axes, bool keepdims = false, double ddof = 0) const;
};

/// The reductions that other code builds on, as in `reduction::max(x, {0})`.
namespace reduction {

extern const Reduction sum, prod, mean, min, max, argmin, argmax, any, all, nanmean, sum_of_squares;
/// These take no complex numbers; core/ops/reduce/statistics.h adds those.
extern const Reduction real_norm, real_var, real_std, real_nanvar, real_nanstd;

}  // namespace reduction

/// Every reduction. To add one, define and list it in core/ops/reduce/table.cpp, and give it a row
/// of kernels in core/kernels/reduce.
std::span<const Reduction* const> reductions();

/// How many elements go into each result; a sparse shape may have more than 2^64.
double reduced_count(const Expr& x, const Axes& axes);

inline Expr sum(const Expr& x, const Axes& axes, bool keepdims = false) {
    return reduction::sum(x, axes, keepdims);
}

}  // namespace eindb

// The plain reductions come from the table in core/ops/reduce. Those here are composed of them.

#include <cmath>
#include <functional>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/linalg.h"
#include "core/ops/reduce/statistics.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

/// The arguments that all reductions have.
struct Reducing {
    explicit Reducing(const Call& call)
        : x(call.tensor("x")), axes(reduced_axes(call, x)), keepdims(call["keepdims"].to_bool()) {}

    /// NumPy lets a tensor of rank 0 be reduced along axis 0 or -1.
    static Axes reduced_axes(const Call& call, const Expr& x) {
        if (x.rank() > 0 || call["axis"].get<Scalar>() == nullptr)
            return call.axes("axis", x.rank());
        call.axis("axis", 1);
        return {};
    }

    Expr x;
    Axes axes;
    bool keepdims;
};

constexpr std::string_view plain_signature = "x|a, axis|axes=None, *, keepdims=False";
constexpr std::string_view typed_signature = "x|a, axis|axes=None, dtype=None, *, keepdims=False";
constexpr std::string_view spread_signature =
    "x|a, axis|axes=None, dtype=None, *, ddof|correction=0, keepdims=False";

using Reduce = std::function<Expr(const Expr&, const Axes&, bool)>;
using Spread = Expr (*)(const Expr&, const Axes&, bool, double);

/// A `dtype` argument is that of the elements as they are taken in, and of the result.
Operation reduction_entry(const Reduction& like, std::string name, std::string_view summary,
                          Reduce reduce) {
    const bool takes_dtype = like.offer == Reduction::Offer::with_dtype;
    return {.name = std::move(name),
            .signature = std::string(takes_dtype ? typed_signature : plain_signature),
            .summary = std::string(summary),
            .differentiable = like.gradient != nullptr,
            .run = [takes_dtype, reduce = std::move(reduce)](const Call& call) -> Value {
                const Reducing given(call);
                const std::optional<DType> dtype = takes_dtype ? call.dtype() : std::nullopt;
                if (!dtype) return reduce(given.x, given.axes, given.keepdims);
                return cast(reduce(cast(given.x, *dtype), given.axes, given.keepdims), *dtype);
            }};
}

Operation registered(const Reduction& reduce) {
    Operation entry =
        reduction_entry(reduce, std::string(reduce.name), reduce.summary, std::cref(reduce));
    entry.aliases = aliases_of(reduce.aliases);
    return entry;
}

Operation ignoring_nan(const Reduction& reduce, std::string_view summary) {
    return reduction_entry(reduce, std::string("nan").append(reduce.name), summary,
                           std::bind_front(reduce_ignoring_nan, std::cref(reduce)));
}

Operation spread_reduction(std::string name, Spread function, std::string summary) {
    return {.name = std::move(name),
            .signature = std::string(spread_signature),
            .summary = std::move(summary),
            .differentiable = true,
            .run = [=](const Call& call) -> Value {
                const Reducing given(call);
                const std::optional<DType> dtype = call.dtype();
                const Expr x = dtype ? cast(given.x, promote(given.x.dtype(), *dtype)) : given.x;
                const Expr result =
                    function(x, given.axes, given.keepdims, call["ddof"].to_double());
                return dtype ? cast(result, *dtype) : result;
            }};
}

Value run_count_nonzero(const Call& call) {
    const Reducing given(call);
    return sum(cast(given.x, DType::boolean), given.axes, given.keepdims);
}

Value run_norm(const Call& call) {
    Reducing given(call);
    if (call["axis"].is_none() && given.axes.size() > 2) {
        given.axes.erase(given.axes.begin(), given.axes.end() - 2);
    }
    return vector_norm(given.x, given.axes, given.keepdims);
}

/// The vector norm of this order over each matrix's singular values.
Expr spectral_norm(const Reducing& given, double order) {
    Axes matrices_last = all_axes(given.x.rank());
    for (const std::size_t axis : given.axes) {
        std::erase(matrices_last, axis);
        matrices_last.push_back(axis);
    }
    const Expr values = svd(transpose(given.x, matrices_last), Basis::none)[0];
    const Expr norms = vector_norm(values, {values.rank() - 1}, false, order);
    return given.keepdims ? expand_dims(norms, given.axes) : norms;
}

/// The largest or smallest sum of magnitudes along a column (orders 1 and -1) or a row (inf,
/// -inf), or singular value (2, -2).
Expr matrix_norm(const Reducing& given, double order) {
    if (std::abs(order) == 2) return spectral_norm(given, std::copysign(HUGE_VAL, order));
    if (std::abs(order) != 1 && !std::isinf(order)) {
        fail(ErrorCode::bad_request,
             "ord={} is not offered for matrices; use \"fro\", \"nuc\", or plus or minus 1, 2 "
             "or inf",
             order);
    }
    const std::size_t summed = given.axes[std::isinf(order) ? 1 : 0];
    const Expr sums = vector_norm(given.x, {summed}, true, 1);
    return vector_norm(sums, given.axes, given.keepdims, std::copysign(HUGE_VAL, order));
}

Value run_numpy_norm(const Call& call) {
    const Reducing given(call);
    const Value& order = call["ord"];
    if (order.is_none() && call["axis"].is_none()) {
        return vector_norm(given.x, given.axes, given.keepdims);
    }
    const bool is_matrix = given.axes.size() == 2;
    if (given.axes.size() != 1 && !is_matrix) {
        fail(ErrorCode::shape_mismatch, "a norm takes one axis or two, not {} of {}",
             given.axes.size(), to_string(given.x.type()));
    }
    const auto* name = order.get<std::string>();
    if (order.is_none() || (is_matrix && name != nullptr && *name == "fro")) {
        return vector_norm(given.x, given.axes, given.keepdims);
    }
    if (is_matrix && name != nullptr && *name == "nuc") return spectral_norm(given, 1);
    if (name != nullptr) {
        fail(ErrorCode::bad_request, "ord=\"{}\" is not offered for {}", *name,
             is_matrix ? "matrices" : "vectors");
    }
    if (is_matrix) return matrix_norm(given, order.to_double());
    return vector_norm(given.x, given.axes, given.keepdims, order.to_double());
}

Value run_logsumexp(const Call& call) {
    const Reducing given(call);
    return logsumexp(given.x, given.axes, given.keepdims);
}

Value run_softmax(const Call& call) {
    const Expr x = call.tensor("x");
    return softmax(x, Reducing::reduced_axes(call, x));
}

Value run_log_softmax(const Call& call) {
    const Expr x = call.tensor("x");
    return log_softmax(x, Reducing::reduced_axes(call, x));
}

}  // namespace

Family reduction_family() {
    Family family{"Reductions", {}};
    for (const Reduction* reduce : reductions()) {
        if (reduce->offer != Reduction::Offer::internal)
            family.operations.push_back(registered(*reduce));
    }
    family.operations.insert(
        family.operations.end(),
        {
            spread_reduction("var", variance, "The variance, dividing by the count less ddof."),
            spread_reduction("std", standard_deviation, "The square root of the variance."),
            {
                .name = "count_nonzero",
                .signature = std::string(plain_signature),
                .summary = "How many elements are not zero.",
                .run = run_count_nonzero,
            },
            {
                .name = "norm",
                .signature = "x|a, axis|axes=None, keepdims=False",
                .summary = "The Euclidean length along the axes; by default, the last two.",
                .differentiable = true,
                .run = run_norm,
            },
            {
                .name = "np.linalg.norm",
                .signature = "x, ord=None, axis|axes=None, keepdims=False",
                .summary = "NumPy's vector and matrix norms.",
                .differentiable = true,
                .run = run_numpy_norm,
            },
            {
                .name = "logsumexp",
                .signature = std::string(plain_signature),
                .summary = "log(sum(exp(x))), without overflow.",
                .differentiable = true,
                .run = run_logsumexp,
            },
            {
                .name = "softmax",
                .signature = "x, axis|axes=None",
                .summary = "exp(x) / sum(exp(x)) along the axes, or over all, without overflow.",
                .differentiable = true,
                .run = run_softmax,
            },
            {
                .name = "log_softmax",
                .signature = "x, axis|axes=None",
                .summary = "log(softmax(x)), accurate where the softmax underflows.",
                .differentiable = true,
                .run = run_log_softmax,
            },
            ignoring_nan(reduction::sum, "The sum, ignoring NaN."),
            ignoring_nan(reduction::mean, "The mean, ignoring NaN."),
            ignoring_nan(reduction::min, "The smallest element, ignoring NaN."),
            ignoring_nan(reduction::max, "The largest element, ignoring NaN."),
            spread_reduction("nanvar", variance_ignoring_nan, "The variance, ignoring NaN."),
            spread_reduction("nanstd", deviation_ignoring_nan,
                             "The standard deviation, ignoring NaN."),
        });
    return family;
}

}  // namespace eindb

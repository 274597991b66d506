// Most entries come from the tables in core/ops/elementwise. Those here take options as well.

#include <cmath>
#include <numbers>

#include "core/base/error.h"
#include "core/ops/astype.h"
#include "core/ops/elementwise/float_limits.h"
#include "core/ops/elementwise/round.h"
#include "core/ops/elementwise/special.h"
#include "core/ops/elementwise/tables.h"
#include "core/registry/families.h"
#include "core/registry/registry.h"

namespace eindb {
namespace {

Operation registered(const ElementwiseOp& op) {
    return {.name = std::string(op.name),
            .aliases = aliases_of(op.aliases),
            .signature = std::string(op.signature),
            .summary = std::string(op.summary),
            .is_property = op.offer == ElementwiseOp::Offer::property,
            .differentiable = op.gradients[0] != nullptr,
            .run = [&op](const Call& call) -> Value {
                Operands operands;
                for (std::size_t i = 0; i < op.arity(); ++i)
                    operands.push_back(call[i].to_tensor());
                return op.apply(operands);
            }};
}

/// NumPy's operator squares bools as int8, but its function promotes them as any other does.
Value run_pow(const Call& call) {
    const Operands operands{call.tensor("x"), call.tensor("y")};
    if (operands[0].dtype() != DType::boolean) return op::pow.apply(operands);
    return op::pow(cast(operands[0], result_dtype(operands)), operands[1]);
}

Value run_where(const Call& call) {
    if (call["then"].is_none() && call["or_else"].is_none()) {
        return registry().at("nonzero")({.positional = {call["condition"]}}, call.environment());
    }
    return where(call.tensor("condition"), call.tensor("then"), call.tensor("or_else"));
}

/// A Python number may be out of the range of `dtype`, though its logarithm is not.
Expr log_in(DType dtype, const Expr& x) {
    if (x.is_weak() && is_float(x.dtype())) {
        const double size = std::abs(constant_value(x)->real());
        if (size < smallest_normal(dtype) || size > largest_finite(dtype)) {
            return cast(op::log(cast(x, promote(dtype, DType::float64))), dtype);
        }
    }
    return op::log(cast(x, dtype));
}

Value run_log(const Call& call) {
    const Expr x = call.tensor("x");
    if (call["base"].is_none()) return op::log(x);
    const Expr base = call.tensor("base");
    if (base.is_weak() && !is_complex(base.dtype())) {
        const double value = constant_value(base)->real();
        if (value == 2) return op::log2(x);
        if (value == 10) return op::log10(x);
    }
    const DType dtype = typing::inexact({x, base}).result;
    const DType working = compute_dtype(dtype);
    return cast(log_in(working, x) / log_in(working, base), dtype);
}

Value run_round(const Call& call) {
    return round_to_decimals(call.tensor("x"), call["decimals"].to_index());
}

/// Empty for None, and for a Python integer so far out that no element of `x` could reach it.
std::optional<Expr> clip_bound(const Expr& x, const Value& value, int side) {
    if (value.is_none()) return std::nullopt;
    Expr bound = value.to_tensor();
    if (bound.is_weak() && is_integer(bound.dtype()) && is_integer(x.dtype())) {
        const Scalar integer = *constant_value(bound);
        if (!holds_integer(x.dtype(), integer) && integer.real() * side > 0) return std::nullopt;
    }
    return bound;
}

Value run_clip(const Call& call) {
    const Expr given = call.tensor("x");
    const Expr x = cast(given, given.dtype());
    const std::optional<Expr> low = clip_bound(x, call["min"], -1);
    const std::optional<Expr> high = clip_bound(x, call["max"], 1);
    if (is_time(x.dtype())) {
        const Expr raised = low ? op::maximum(x, *low) : x;
        return high ? op::minimum(raised, *high) : raised;
    }
    const DType dtype = result_dtype({x, low.value_or(x), high.value_or(x)});
    return op::clip(cast(x, dtype), low.value_or(extreme_of(dtype, -1)),
                    high.value_or(extreme_of(dtype, 1)));
}

Value run_nan_to_num(const Call& call) {
    const Expr given = call.tensor("x");
    const Expr x = cast(given, given.dtype());
    if (!is_inexact(x.dtype())) return x;
    const auto stand_in = [&call](std::string_view parameter, double otherwise) {
        return number(call[parameter].is_none() ? otherwise : call[parameter].to_double());
    };
    const double largest = largest_finite(x.dtype());
    return op::nan_to_num(x, stand_in("nan", 0), stand_in("posinf", largest),
                          stand_in("neginf", -largest));
}

Value run_angle(const Call& call) {
    const Expr radians = op::angle(call.tensor("x"));
    return call["deg"].to_bool() ? radians * number(180 / std::numbers::pi) : radians;
}

Value run_frexp(const Call& call) {
    const Expr x = call.tensor("x");
    return Value::tuple({op::mantissa(x), cast(op::exponent(x), DType::int32)});
}

Value run_gelu(const Call& call) {
    const std::string& form = call["approximate"].to_text();
    if (form == "none") return gelu(call.tensor("x"));
    if (form == "tanh") return gelu_by_tanh(call.tensor("x"));
    fail(ErrorCode::bad_request, "approximate is 'none' or 'tanh', not '{:.100}'", form);
}

}  // namespace

Family elementwise_family() {
    Family family{"Elementwise", {}};
    for (const auto table : elementwise_tables) {
        for (const ElementwiseOp* op : table()) {
            if (op->offer == ElementwiseOp::Offer::internal) continue;
            family.operations.push_back(registered(*op));
        }
    }
    family.operations.insert(
        family.operations.end(),
        {
            {
                .name = "pow",
                .aliases = {"power"},
                .signature = "x, y|other",
                .summary = "x ** y.",
                .differentiable = true,
                .run = run_pow,
            },
            {
                .name = "log",
                .signature = "x, base=None",
                .summary = "The logarithm; natural unless a base is given.",
                .differentiable = true,
                .run = run_log,
            },
            {
                .name = "round",
                .aliases = {"around"},
                .signature = "x|a, decimals=0",
                .summary = "Rounds to that many decimals, with ties to even.",
                .differentiable = true,
                .run = run_round,
            },
            {
                .name = "where",
                .aliases = {"cond"},
                .signature = "condition, then|x=None, or_else|y=None",
                .summary =
                    "`then` where the condition holds, else `or_else`; without both, `nonzero`.",
                .differentiable = true,
                .run = run_where,
            },
            {
                .name = "clip",
                .signature = "x|a, min|a_min=None, max|a_max=None",
                .summary = "Limits x to the range from min to max; either may be None.",
                .differentiable = true,
                .run = run_clip,
            },
            {
                .name = "nan_to_num",
                .signature = "x, copy=True, nan=0.0, posinf=None, neginf=None",
                .summary = "Replaces NaN, and the infinities by the largest finite values.",
                .differentiable = true,
                .run = run_nan_to_num,
            },
            {
                .name = "angle",
                .signature = "x|z, deg=False",
                .summary = "The angle of a complex number, in radians or degrees.",
                .differentiable = true,
                .run = run_angle,
            },
            {
                .name = "frexp",
                .signature = "x",
                .summary = "(m, e) such that x is m * 2 ** e, and abs(m) is from 0.5 up to 1.",
                .differentiable = true,
                .gives = Gives::several,
                .run = run_frexp,
            },
            {
                .name = "bitwise_count",
                .signature = "x",
                .summary = "How many bits are set in the magnitude of an integer.",
                .run = [](const Call& call) -> Value {
                    return cast(op::bitwise_count(call.tensor("x")), DType::uint8);
                },
            },
            {
                .name = "gelu",
                .signature = "x, approximate='none'",
                .summary = "x times the normal distribution function of x, or its 'tanh' form.",
                .differentiable = true,
                .run = run_gelu,
            },
            {
                .name = "silu",
                .signature = "x",
                .summary = "x * sigmoid(x).",
                .differentiable = true,
                .run = [](const Call& call) -> Value { return silu(call.tensor("x")); },
            },
            {
                .name = "astype",
                .aliases = {"cast"},
                .signature = "x, dtype, order='K', *, copy=True",
                .summary = "The values in another dtype; integers truncate and wrap.",
                .differentiable = true,
                .run = [](const Call& call) -> Value {
                    return astype(call.tensor("x"), call["dtype"].to_dtype());
                },
            },
        });
    return family;
}

}  // namespace eindb

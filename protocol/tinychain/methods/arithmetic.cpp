// Elementwise methods. TinyChain's rules for dtypes and layouts are casts around the engine's own
// operations. A number takes part as an expression of rank 0.

#include <cmath>

#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/products.h"
#include "core/ops/view.h"
#include "protocol/tinychain/methods/method.h"
#include "protocol/tinychain/state/names.h"
#include "protocol/tinychain/state/tensors.h"

namespace eindb::tinychain {
namespace {

using Binary = std::function<Expr(const Expr&, const Expr&)>;

Expr whole_number(Index value) { return number(Scalar::integer(value)); }
Expr is_negative(const Expr& x) { return op::lt(x, whole_number(0)); }

/// Numbers compute in 64 bits; a number beside a tensor yields to it, unless it is complex.
DType common_dtype(const Expr& a, const Expr& b) {
    if (a.rank() > 0 && b.rank() > 0) return later_dtype(a.dtype(), b.dtype());
    if (a.rank() == 0 && b.rank() == 0) {
        const DType dtype = later_dtype(widest_dtype(a.dtype()), widest_dtype(b.dtype()));
        return dtype == DType::boolean ? DType::int64 : dtype;
    }
    const DType of_tensor = (a.rank() > 0 ? a : b).dtype();
    const DType of_number = (a.rank() > 0 ? b : a).dtype();
    return is_complex(of_number) && !is_complex(of_tensor) ? of_number : of_tensor;
}

/// Applies `op` in the common dtype, which the result has too.
Expr in_common_dtype(const Binary& op, const Expr& a, const Expr& b) {
    const DType dtype = common_dtype(a, b);
    const DType working = dtype == DType::boolean ? DType::uint8 : dtype;
    const auto fitted = [&](const Expr& x) {
        const std::optional<Scalar> value = x.rank() == 0 ? constant_value(x) : std::nullopt;
        return value ? full({}, value->cast(dtype).cast(working)) : cast(cast(x, dtype), working);
    };
    return cast(op(fitted(a), fitted(b)), dtype);
}

void check_divisor(const Expr& divisor) {
    if (divisor.is_sparse()) fail(ErrorCode::bad_request, "cannot divide by a sparse tensor");
    if (divisor.rank() == 0 && !derived(divisor).to_number().to_bool()) {
        fail(ErrorCode::division_by_zero, "cannot divide by zero");
    }
}

/// The quotient of integers is rounded towards zero.
Expr quotient(const Expr& a, const Expr& b) {
    check_divisor(b);
    if (is_inexact(a.dtype())) return a / b;
    // Where a sparse dividend is unfilled, even a zero divisor is skipped.
    const Expr divisor = a.is_sparse() && b.rank() > 0 ? where(a, b, whole_number(1)) : b;
    Expr result = op::floor_divide(a, divisor);
    if (is_signed(a.dtype())) {
        const Expr rest = op::mod(a, divisor);
        result = result + op::logical_and(rest, is_negative(result));
    }
    return with_layout(result, a.layout());
}

/// It has the sign of the dividend.
Expr truncated_remainder(const Expr& a, const Expr& b) {
    check_divisor(b);
    if (!is_inexact(a.dtype())) return a - quotient(a, b) * b;
    const Expr size = op::mod(op::abs(a), op::abs(b));
    return size * op::sign(a);
}

Expr power(const Expr& base, const Expr& exponent) {
    if (const auto value = exponent.rank() == 0 ? constant_value(exponent) : std::nullopt) {
        // An integer to a negative power is a fraction, which the caller truncates.
        const bool is_fraction = is_signed(base.dtype()) && value->real() < 0;
        return op::pow(is_fraction ? cast(base, DType::float64) : base,
                       number(value->cast(widest_dtype(value->dtype()))));
    }
    if (!is_signed(base.dtype())) {
        return with_layout(op::pow(base, exponent), base.layout());
    }
    const Expr fraction = op::pow(cast(base, DType::float64), exponent);
    const Expr exact = op::pow(base, op::relu(exponent));
    return with_layout(where(is_negative(exponent), cast(fraction, base.dtype()), exact),
                       base.layout());
}

/// A number is compared by its value, without first becoming the tensor's dtype.
Expr compare(const ElementwiseOp& comparison, const State& left, const State& right) {
    const Expr a = operand_of(left);
    const Expr b = operand_of(right);
    if (a.rank() > 0 && b.rank() > 0) {
        const DType dtype = later_dtype(a.dtype(), b.dtype());
        return comparison(cast(a, dtype), cast(b, dtype));
    }
    const auto weakened = [](const State& state, const Expr& x) {
        const auto* value = state.get<Scalar>();
        return value != nullptr ? number(value->cast(widest_dtype(x.dtype()))) : x;
    };
    return comparison(weakened(left, a), weakened(right, b));
}

/// The C library's arctangent, which the engine's vectorised one can miss by a last bit. Code that
/// was written for TinyChain's host may compare it exactly with Python's.
class LibraryArctangent final : public ElementwiseNode {
public:
    explicit LibraryArctangent(const Expr& x)
        : ElementwiseNode(compute, DType::float64, Unfilled::computed, {x}) {}

    std::string describe() const override { return "atan"; }

private:
    static void compute(const void* const* operands, void* out, std::size_t count) {
        const auto* values = static_cast<const double*>(operands[0]);
        auto* results = static_cast<double*>(out);
        for (std::size_t i = 0; i < count; ++i) results[i] = std::atan(values[i]);
    }
};

Expr trigonometric(const ElementwiseOp& function, const Expr& x) {
    const Expr real =
        cast(x, x.rank() == 0 ? promote(x.dtype(), DType::float64) : floating_dtype(x.dtype()));
    return &function == &op::atan && real.dtype() == DType::float64
               ? make_node<LibraryArctangent>(real)
               : function(real);
}

/// An integer tensor keeps its dtype, where an integer number becomes a float.
State keeping_dtype(const State& state, const std::function<Expr(const Expr&)>& function) {
    const Expr x = operand_of(state);
    const bool widens = x.rank() == 0 || !is_inexact(x.dtype());
    const Expr result = function(widens ? cast(x, promote(x.dtype(), DType::float64)) : x);
    return derived(x.rank() == 0 ? result : cast(result, x.dtype()));
}

State run_log(const MethodCall& call) {
    return keeping_dtype(call.self, [&](const Expr& x) {
        Expr natural = op::log(x);
        if (call[0].is_none()) return natural;
        return natural / op::log(cast(operand_of(call[0]), x.dtype()));
    });
}

State run_and(const MethodCall& call) {
    // The client spells logical_not as `and` without an operand.
    if (call[0].is_none()) return derived(op::logical_not(operand_of(call.self)));
    return derived(op::logical_and(operand_of(call.self), operand_of(call[0])));
}

State run_matmul(const MethodCall& call) {
    const Expr a = call.self.to_tensor();
    const Expr b = call[0].to_tensor();
    if (a.rank() < 2 || b.rank() < 2) {
        fail(ErrorCode::shape_mismatch, "both sides need two axes or more, unlike {} and {}",
             to_string(a.shape()), to_string(b.shape()));
    }
    const DType dtype = later_dtype(a.dtype(), b.dtype());
    return derived(with_layout(matmul(cast(a, dtype), cast(b, dtype)),
                               a.is_sparse() ? Layout::sparse : b.layout()));
}

State run_cond(const MethodCall& call) {
    const Expr then = operand_of(call[0]);
    const Expr otherwise = operand_of(call[1]);
    const DType dtype = common_dtype(then, otherwise);
    return derived(where(operand_of(call.self), cast(then, dtype), cast(otherwise, dtype)));
}

StateMethod binary_method(std::string name, std::function<State(const MethodCall&)> run) {
    return {std::move(name), StateMethod::Takes::get_or_post, {"r"}, std::move(run)};
}

void add_binary_methods(StateMethods& methods) {
    const std::vector<std::pair<std::string, Binary>> arithmetic{
        {"add", std::cref(op::add)}, {"sub", std::cref(op::sub)},  {"mul", std::cref(op::mul)},
        {"div", quotient},           {"mod", truncated_remainder}, {"pow", power}};
    for (const auto& row : arithmetic) {
        methods.push_back(binary_method(row.first, [op = row.second](const MethodCall& call) {
            return derived(in_common_dtype(op, operand_of(call.self), operand_of(call[0])));
        }));
    }
    using Renaming = std::pair<const char*, const ElementwiseOp*>;
    for (const Renaming& row : {Renaming{"eq", &op::eq},
                                {"ne", &op::ne},
                                {"gt", &op::gt},
                                {"ge", &op::gte},
                                {"lt", &op::lt},
                                {"le", &op::lte}}) {
        methods.push_back(binary_method(row.first, [function = row.second](const MethodCall& call) {
            return derived(compare(*function, call.self, call[0]));
        }));
    }
    for (const Renaming& row : {Renaming{"or", &op::logical_or}, {"xor", &op::logical_xor}}) {
        methods.push_back(binary_method(row.first, [function = row.second](const MethodCall& call) {
            return derived(function->apply({operand_of(call.self), operand_of(call[0])}));
        }));
    }
    methods.push_back(binary_method("and", run_and));
    methods.push_back(binary_method("matmul", run_matmul));
}

StateMethod unary_method(std::string name, std::function<Expr(const Expr&)> function) {
    return {std::move(name),
            StateMethod::Takes::get,
            {},
            [function = std::move(function)](const MethodCall& call) {
                return derived(function(operand_of(call.self)));
            }};
}

}  // namespace

StateMethods arithmetic_methods() {
    StateMethods methods{
        {"cond", StateMethod::Takes::post, {"then", "or_else"}, run_cond},
        {"log", StateMethod::Takes::get_or_post, {"r?"}, run_log},
        {"exp",
         StateMethod::Takes::get,
         {},
         [](const MethodCall& call) { return keeping_dtype(call.self, std::cref(op::exp)); }},
        unary_method("not", std::cref(op::logical_not)),
        unary_method("round",
                     [](const Expr& x) { return is_inexact(x.dtype()) ? op::rint(x) : x; }),
    };
    for (const ElementwiseOp* function : {&op::abs, &op::real, &op::imag}) {
        methods.push_back(unary_method(std::string(function->name), std::cref(*function)));
    }
    for (const ElementwiseOp* function :
         {&op::sin, &op::cos, &op::tan, &op::asin, &op::acos, &op::atan, &op::sinh, &op::cosh,
          &op::tanh, &op::asinh, &op::acosh, &op::atanh}) {
        methods.push_back(unary_method(std::string(function->name), [function](const Expr& x) {
            return trigonometric(*function, x);
        }));
    }
    add_binary_methods(methods);
    return methods;
}

}  // namespace eindb::tinychain

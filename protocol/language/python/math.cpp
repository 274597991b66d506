// Python's `math`, whose functions take and give Python's numbers.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/job.h"
#include "protocol/language/python/builtins.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/operators.h"
#include "protocol/language/python/sequence.h"

namespace eindb::language {
namespace {

/// Where NumPy would give NaN or an infinity for finite operands, Python raises.
Value checked_real(double result, double x, double y = 0) {
    if (std::isnan(result) && !std::isnan(x) && !std::isnan(y)) {
        fail(ErrorCode::bad_request, "{} is outside its domain", x);
    }
    if (std::isinf(result) && std::isfinite(x) && std::isfinite(y)) {
        fail(ErrorCode::bad_request, "the result for {} is not finite", x);
    }
    return Scalar::floating(result);
}

Operation math_function(std::string_view name, std::string signature,
                        std::function<Value(const Call&)> run) {
    return {.name = std::string("math.").append(name),
            .signature = std::move(signature),
            .run = std::move(run)};
}

Operation of_one_real(std::string_view name, double (*function)(double)) {
    return math_function(name, "x", [function](const Call& call) {
        const double x = call[0].to_double();
        return checked_real(function(x), x);
    });
}

Operation of_two_reals(std::string_view name, double (*function)(double, double)) {
    return math_function(name, "x, y", [function](const Call& call) {
        const double x = call[0].to_double();
        const double y = call[1].to_double();
        return checked_real(function(x, y), x, y);
    });
}

Operation to_whole(std::string_view name, double (*function)(double)) {
    return math_function(name, "x", [function](const Call& call) {
        if (const auto integer = as_integer(call[0])) return integer_value(*integer);
        return truncate_number(Scalar::floating(function(call[0].to_double())));
    });
}

Operation test_of_real(std::string_view name, bool (*holds)(double)) {
    return math_function(name, "x", [holds](const Call& call) -> Value {
        return Scalar::boolean(holds(call[0].to_double()));
    });
}

Integer whole_argument(const Value& value) {
    const std::optional<Integer> integer = as_integer(value);
    return integer ? *integer : value.to_index();
}

Integer natural_argument(const Value& value) {
    const Integer integer = whole_argument(value);
    if (integer < 0) fail(ErrorCode::bad_request, "it takes no negative number");
    return integer;
}

Integer times(Integer a, Integer b) {
    return *as_integer(number_arithmetic(Operator::multiply, integer_value(a), integer_value(b)));
}

Integer magnitude_of(const Value& value) {
    const Integer integer = whole_argument(value);
    return times(integer, integer < 0 ? -1 : 1);
}

Integer common_divisor(Integer a, Integer b) {
    while (b != 0) a = std::exchange(b, a % b);
    return a;
}

Value math_gcd(const Call& call) {
    Integer divisor = 0;
    for (const Value& one : call[0].to_list()) divisor = common_divisor(divisor, magnitude_of(one));
    return integer_value(divisor);
}

Value math_lcm(const Call& call) {
    Integer multiple = 1;
    for (const Value& one : call[0].to_list()) {
        const Integer size = magnitude_of(one);
        multiple = size == 0 ? 0 : times(multiple / common_divisor(multiple, size), size);
    }
    return integer_value(multiple);
}

// This loop and the next are short, since their products soon overflow.
Value math_factorial(const Call& call) {
    Integer product = 1;
    for (Integer n = natural_argument(call[0]); n > 1; --n) product = times(product, n);
    return integer_value(product);
}

Value math_comb(const Call& call) {
    const Integer n = natural_argument(call[0]);
    const Integer k = natural_argument(call[1]);
    Integer ways = k <= n ? 1 : 0;
    for (Integer i = 1; i <= std::min(k, n - k); ++i) {
        const Integer shared = common_divisor(ways, i);
        ways = times(ways / shared, (n - i + 1) / (i / shared));
    }
    return integer_value(ways);
}

Value math_isqrt(const Call& call) {
    const Integer n = natural_argument(call[0]);
    Integer root = 0;
    for (Integer bit = Integer{1} << 63U; bit > 0; bit /= 2) {
        if (root + bit <= n / (root + bit)) root += bit;
    }
    return integer_value(root);
}

Value math_prod(const Call& call) {
    const Context& context = Context::of(call);
    Value product = call["start"];
    for (const Value& item : Sequence(call["items"]).items(context)) {
        check_job();
        product = apply_operator(Operator::multiply, product, item, context);
    }
    return product;
}

Value math_log(const Call& call) {
    const auto logarithm = [](double x) { return checked_real(std::log(x), x); };
    Value natural = logarithm(call["x"].to_double());
    if (call["base"].is_none()) return natural;
    return number_arithmetic(Operator::divide, natural, logarithm(call["base"].to_double()));
}

Value math_hypot(const Call& call) {
    double length = 0;
    for (const Value& one : call[0].to_list()) length = std::hypot(length, one.to_double());
    return Scalar::floating(length);
}

Value math_isclose(const Call& call) {
    const double a = call["a"].to_double();
    const double b = call["b"].to_double();
    const double tolerance =
        std::max(call["rel_tol"].to_double() * std::max(std::abs(a), std::abs(b)),
                 call["abs_tol"].to_double());
    return Scalar::boolean(a == b || (std::isfinite(a - b) && std::abs(a - b) <= tolerance));
}

/// `lgamma` itself sets a global.
double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

}  // namespace

Family math_family() {
    return {
        "math",
        {
            of_one_real("sqrt", std::sqrt),
            of_one_real("cbrt", std::cbrt),
            of_one_real("exp", std::exp),
            of_one_real("exp2", std::exp2),
            of_one_real("expm1", std::expm1),
            of_one_real("log2", std::log2),
            of_one_real("log10", std::log10),
            of_one_real("log1p", std::log1p),
            of_one_real("sin", std::sin),
            of_one_real("cos", std::cos),
            of_one_real("tan", std::tan),
            of_one_real("asin", std::asin),
            of_one_real("acos", std::acos),
            of_one_real("atan", std::atan),
            of_one_real("sinh", std::sinh),
            of_one_real("cosh", std::cosh),
            of_one_real("tanh", std::tanh),
            of_one_real("asinh", std::asinh),
            of_one_real("acosh", std::acosh),
            of_one_real("atanh", std::atanh),
            of_one_real("erf", std::erf),
            of_one_real("erfc", std::erfc),
            of_one_real("gamma", std::tgamma),
            of_one_real("lgamma", log_gamma),
            of_one_real("fabs", std::fabs),
            of_one_real("radians", [](double x) { return x * (std::numbers::pi / 180); }),
            of_one_real("degrees", [](double x) { return x * (180 / std::numbers::pi); }),
            of_two_reals("pow", std::pow),
            of_two_reals("atan2", std::atan2),
            of_two_reals("copysign", std::copysign),
            of_two_reals("fmod", std::fmod),
            of_two_reals("nextafter", std::nextafter),
            to_whole("floor", std::floor),
            to_whole("ceil", std::ceil),
            to_whole("trunc", std::trunc),
            test_of_real("isnan", [](double x) { return std::isnan(x); }),
            test_of_real("isinf", [](double x) { return std::isinf(x); }),
            test_of_real("isfinite", [](double x) { return std::isfinite(x); }),
            math_function("log", "x, base=None", math_log),
            math_function("hypot", "*coordinates", math_hypot),
            math_function("isclose", "a, b, *, rel_tol=1e-09, abs_tol=0.0", math_isclose),
            math_function("prod", "items, *, start=1", math_prod),
            math_function("gcd", "*integers", math_gcd),
            math_function("lcm", "*integers", math_lcm),
            math_function("factorial", "n", math_factorial),
            math_function("comb", "n, k", math_comb),
            math_function("isqrt", "n", math_isqrt),
        },
    };
}

}  // namespace eindb::language

// The operators on Python's own numbers.

#include <cmath>
#include <complex>

#include "core/base/error.h"
#include "protocol/language/python/numbers.h"

namespace eindb::language {
namespace {

using Complex = std::complex<double>;

[[noreturn]] void fail_dividing() { fail(ErrorCode::division_by_zero, "division by zero"); }

[[noreturn]] void fail_undefined(Operator op, std::string_view kind) {
    fail(ErrorCode::type_error, "{} is not defined for {}", traits(op).symbol, kind);
}

[[noreturn]] void fail_overflow() {
    fail(ErrorCode::too_large, "the integer result does not fit 128 bits; use floats");
}

Integer exact_sum(Integer a, Integer b) {
    if (__builtin_add_overflow(a, b, &a)) fail_overflow();
    return a;
}

Integer exact_difference(Integer a, Integer b) {
    if (__builtin_sub_overflow(a, b, &a)) fail_overflow();
    return a;
}

Integer exact_product(Integer a, Integer b) {
    if (__builtin_mul_overflow(a, b, &a)) fail_overflow();
    return a;
}

Integer exact_power(Integer base, Integer exponent) {
    Integer power = 1;
    while (exponent > 0) {
        if (exponent % 2 == 1) power = exact_product(power, base);
        exponent /= 2;
        if (exponent > 0) base = exact_product(base, base);
    }
    return power;
}

/// The remainder takes the sign of the divisor.
std::pair<Integer, Integer> floor_divmod(Integer a, Integer b) {
    if (b == 0) fail_dividing();
    if (b == -1) return {exact_difference(0, a), 0};
    const Integer rest = a % b;
    if (rest != 0 && (rest < 0) != (b < 0)) return {a / b - 1, rest + b};
    return {a / b, rest};
}

std::pair<double, double> floor_divmod(double a, double b) {
    if (b == 0) fail_dividing();
    double rest = std::fmod(a, b);
    double quotient = std::round((a - rest) / b);
    if (rest != 0 && (rest < 0) != (b < 0)) {
        rest += b;
        quotient -= 1;
    }
    return {quotient == 0 ? std::copysign(0.0, a / b) : quotient,
            rest == 0 ? std::copysign(0.0, b) : rest};
}

/// Rounds once, where dividing the nearest doubles would round three times.
double true_quotient(Integer a, Integer b) {
    using Magnitude = unsigned __int128;
    if (b == 0) fail_dividing();
    const auto magnitude = [](Integer x) {
        return x < 0 ? 0 - static_cast<Magnitude>(x) : static_cast<Magnitude>(x);
    };
    const Magnitude divisor = magnitude(b);
    Magnitude rest = magnitude(a);
    if (a == 0 || (rest | divisor) >> 53U == 0) {
        return static_cast<double>(a) / static_cast<double>(b);
    }

    // Long division, to some bits more than a double has; the last says whether anything is left.
    Magnitude quotient = rest / divisor;
    int exponent = 0;
    for (rest %= divisor; quotient >> 56U == 0; --exponent) {
        quotient = 2 * quotient + 2 * rest / divisor;
        rest = 2 * rest % divisor;
    }
    const double size = std::ldexp(static_cast<double>(quotient | (rest != 0 ? 1U : 0U)), exponent);
    return (a < 0) != (b < 0) ? -size : size;
}

Integer shifted(Operator op, Integer a, Integer count) {
    if (count < 0) fail(ErrorCode::type_error, "cannot shift by a negative count");
    if (op == Operator::shift_right) return a >> (count < 127 ? static_cast<int>(count) : 127);
    return a == 0 ? 0 : exact_product(a, exact_power(2, count));
}

Integer integer_arithmetic(Operator op, Integer a, Integer b) {
    switch (op) {
        case Operator::add: return exact_sum(a, b);
        case Operator::subtract: return exact_difference(a, b);
        case Operator::multiply: return exact_product(a, b);
        case Operator::floor_divide: return floor_divmod(a, b).first;
        case Operator::modulo: return floor_divmod(a, b).second;
        case Operator::power: return exact_power(a, b);
        case Operator::bit_and: return a & b;
        case Operator::bit_or: return a | b;
        case Operator::bit_xor: return a ^ b;
        default: return shifted(op, a, b);
    }
}

Complex complex_power(Complex base, Complex exponent) {
    if (base == 0.0 && (exponent.real() < 0 || exponent.imag() != 0)) fail_dividing();
    // Small whole powers are exact, so that 1j ** 2 is -1.
    const double whole = exponent.real();
    if (exponent.imag() == 0 && whole == std::trunc(whole) && std::abs(whole) <= 100) {
        Complex power = 1;
        for (int i = 0; i < std::abs(whole); ++i) power *= base;
        return whole < 0 ? 1.0 / power : power;
    }
    return base == 0.0 ? 0.0 : std::pow(base, exponent);
}

Complex complex_arithmetic(Operator op, Complex a, Complex b) {
    switch (op) {
        case Operator::add: return a + b;
        case Operator::subtract: return a - b;
        case Operator::multiply: return a * b;
        case Operator::divide:
            if (b == 0.0) fail_dividing();
            return a / b;
        case Operator::power: return complex_power(a, b);
        default: fail_undefined(op, "complex numbers");
    }
}

double float_arithmetic(Operator op, double a, double b) {
    switch (op) {
        case Operator::add: return a + b;
        case Operator::subtract: return a - b;
        case Operator::multiply: return a * b;
        case Operator::divide:
            if (b == 0) fail_dividing();
            return a / b;
        case Operator::floor_divide: return floor_divmod(a, b).first;
        case Operator::modulo: return floor_divmod(a, b).second;
        case Operator::power:
            if (a == 0 && b < 0 && std::isfinite(b)) fail_dividing();
            return std::pow(a, b);
        default: fail_undefined(op, "floats");
    }
}

bool has_complex_root(double base, double exponent) {
    return base < 0 && std::isfinite(base) && std::isfinite(exponent) &&
           exponent != std::trunc(exponent);
}

bool is_python_bool(const Value& value) { return value.to_scalar().dtype() == DType::boolean; }

}  // namespace

Value number_arithmetic(Operator op, const Value& a, const Value& b) {
    const std::optional<Integer> left = as_integer(a);
    const std::optional<Integer> right = as_integer(b);
    if (left && right && op == Operator::divide)
        return Scalar::floating(true_quotient(*left, *right));
    if (left && right && (op != Operator::power || *right >= 0)) {
        const Integer result = integer_arithmetic(op, *left, *right);
        const bool is_logical = op <= Operator::bit_and && is_python_bool(a) && is_python_bool(b);
        return is_logical ? Scalar::boolean(result != 0) : integer_value(result);
    }
    const Scalar x = a.to_scalar();
    const Scalar y = b.to_scalar();
    if (is_complex(x.dtype()) || is_complex(y.dtype()) ||
        (op == Operator::power && has_complex_root(x.real(), y.real()))) {
        const Complex result = complex_arithmetic(op, {x.real(), x.imag()}, {y.real(), y.imag()});
        return Scalar::complex(result.real(), result.imag());
    }
    return Scalar::floating(float_arithmetic(op, x.real(), y.real()));
}

Value number_unary(Operator op, const Value& a) {
    if (const std::optional<Integer> integer = as_integer(a)) {
        if (op == Operator::invert) return integer_value(~*integer);
        return integer_value(op == Operator::negate ? exact_difference(0, *integer) : *integer);
    }
    if (op == Operator::invert) fail_undefined(op, a.describe());
    if (op == Operator::plus) return a;
    const Scalar x = a.to_scalar();
    return is_complex(x.dtype()) ? Scalar::complex(-x.real(), -x.imag())
                                 : Scalar::floating(-x.real());
}

}  // namespace eindb::language

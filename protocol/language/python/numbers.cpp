#include "protocol/language/python/numbers.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "core/base/error.h"

namespace eindb::language {
namespace {

constexpr double integer_range = 0x1p127;

int digit_value(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    const int letter = std::tolower(static_cast<unsigned char>(c));
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + 10 : std::numeric_limits<int>::max();
}

/// Empty if an underscore is not between two digits.
std::optional<std::string> without_underscores(std::string_view text, int base) {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '_') {
            plain += text[i];
        } else if (i == 0 || i + 1 == text.size() || digit_value(text[i - 1]) >= base ||
                   digit_value(text[i + 1]) >= base) {
            return std::nullopt;
        }
    }
    return plain;
}

std::partial_ordering compare_with_float(Integer integer, double real) {
    if (!(std::abs(real) < integer_range)) return 0.0 <=> real;
    const double whole = std::trunc(real);
    const auto truncated = static_cast<Integer>(whole);
    if (integer != truncated) return integer <=> truncated;
    return whole <=> real;
}

Value round_integer(Integer integer, Index digits) {
    constexpr Index most_digits = 38;
    if (digits >= 0) return integer_value(integer);
    if (digits < -most_digits) return integer_value(0);
    Integer unit = 1;
    for (Index i = digits; i < 0; ++i) unit *= 10;
    const Integer rest = integer % unit < 0 ? -(integer % unit) : integer % unit;
    const bool away = rest > unit / 2 || (rest == unit / 2 && integer / unit % 2 != 0);
    const Integer units = integer / unit + (!away ? 0 : integer < 0 ? -1 : 1);
    return number_arithmetic(Operator::multiply, integer_value(units), integer_value(unit));
}

double round_float(double real, Index digits) {
    constexpr Index most_digits = 330;
    if (!std::isfinite(real) || digits > most_digits) return real;
    // Rounding the exact decimal expansion is what makes round(2.675, 2) give 2.67.
    if (digits >= 0) return std::strtod(fmt::format("{:.{}f}", real, digits).c_str(), nullptr);
    // A long double holds more powers of ten exactly.
    const long double unit = std::pow(10.0L, -std::max(digits, -most_digits));
    const long double rounded = std::nearbyint(real / unit) * unit;
    if (std::abs(rounded) > std::numeric_limits<double>::max())
        fail(ErrorCode::too_large, "the rounded value does not fit a float");
    return static_cast<double>(rounded);
}

}  // namespace

Value integer_value(Integer integer) {
    if (integer == static_cast<std::int64_t>(integer)) {
        return Scalar::integer(static_cast<std::int64_t>(integer));
    }
    if (integer == static_cast<std::uint64_t>(integer)) {
        return Scalar::unsigned_integer(static_cast<std::uint64_t>(integer));
    }
    return WideInteger{integer};
}

std::optional<Integer> as_integer(const Value& value) {
    if (const auto* wide = value.get<WideInteger>()) return wide->value;
    const auto* number = value.get<Scalar>();
    if (number == nullptr || is_inexact(number->dtype())) return std::nullopt;
    if (number->dtype() == DType::uint64) return number->to_uint64();
    return number->to_int64();
}

std::string digits_of(Integer integer, int base) {
    std::string digits;
    do {
        digits += "0123456789abcdef"[std::abs(static_cast<int>(integer % base))];
        integer /= base;
    } while (integer != 0);
    std::reverse(digits.begin(), digits.end());
    return digits;
}

std::optional<Value> parse_integer(std::string_view text, int base) {
    const std::optional<std::string> digits = without_underscores(text, base);
    const auto is_valid = [&](char c) { return digit_value(c) < base; };
    if (!digits || digits->empty() || !std::all_of(digits->begin(), digits->end(), is_valid)) {
        return std::nullopt;
    }
    Integer integer = 0;
    for (const char c : *digits) {
        if (__builtin_mul_overflow(integer, base, &integer) ||
            __builtin_add_overflow(integer, digit_value(c), &integer)) {
            fail(ErrorCode::too_large, "this integer does not fit 128 bits; write it as a float");
        }
    }
    return integer_value(integer);
}

std::optional<double> parse_float(std::string_view text) {
    const std::optional<std::string> plain = without_underscores(text, 10);
    if (!plain || plain->starts_with('-') || plain->ends_with(')')) return std::nullopt;
    double real = 0;
    const char* end = plain->data() + plain->size();
    const auto read = std::from_chars(plain->data(), end, real);
    if (read.ec == std::errc::invalid_argument || read.ptr != end) return std::nullopt;
    // Only strtod says whether what is out of range is infinity or zero.
    return read.ec == std::errc{} ? real : std::strtod(plain->c_str(), nullptr);
}

std::partial_ordering compare_numbers(const Value& a, const Value& b) {
    const std::optional<Integer> left = as_integer(a);
    const std::optional<Integer> right = as_integer(b);
    if (left && right) return *left <=> *right;
    const Scalar x = a.to_scalar();
    const Scalar y = b.to_scalar();
    if (x.imag() != y.imag()) return std::partial_ordering::unordered;
    if (left) return compare_with_float(*left, y.real());
    if (right) return 0 <=> compare_with_float(*right, x.real());
    return x.real() <=> y.real();
}

Value truncate_number(const Value& number) {
    if (const std::optional<Integer> integer = as_integer(number)) return integer_value(*integer);
    const double real = number.to_double();
    if (!(std::abs(real) < integer_range)) {
        fail(std::isfinite(real) ? ErrorCode::too_large : ErrorCode::type_error,
             "{} cannot be made an integer", real);
    }
    return integer_value(static_cast<Integer>(real));
}

Value round_number(const Value& number, std::optional<Index> digits) {
    if (const std::optional<Integer> integer = as_integer(number)) {
        return round_integer(*integer, digits.value_or(0));
    }
    if (digits) return Scalar::floating(round_float(number.to_double(), *digits));
    return truncate_number(Scalar::floating(std::nearbyint(number.to_double())));
}

}  // namespace eindb::language

#pragma once

// Python's arithmetic on its own numbers. Integers have 128 bits; past that is `too_large`.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "core/value/value.h"
#include "protocol/language/base/operator.h"

namespace eindb::language {

using Integer = __int128;

/// In the narrowest of int64, uint64 and `WideInteger`.
Value integer_value(Integer integer);

/// Empty unless `value` is an integer or a bool.
std::optional<Integer> as_integer(const Value& value);

/// The digits of the magnitude, in lower case.
std::string digits_of(Integer integer, int base);

/// Digits, perhaps with single underscores between them, and no sign. Empty if they are not.
std::optional<Value> parse_integer(std::string_view text, int base);
std::optional<double> parse_float(std::string_view text);

/// These take Python numbers. `op` is neither a comparison nor `matmul`.
Value number_arithmetic(Operator op, const Value& a, const Value& b);
Value number_unary(Operator op, const Value& a);

/// Exact, even between an integer and a float. Complex numbers are equal or unordered.
std::partial_ordering compare_numbers(const Value& a, const Value& b);

/// Python's `int` and `round`.
Value truncate_number(const Value& number);
Value round_number(const Value& number, std::optional<Index> digits);

}  // namespace eindb::language

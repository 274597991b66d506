#pragma once

#include <cstdint>
#include <string_view>

namespace eindb::language {

enum class Operator : std::uint8_t {
    bit_or,
    bit_xor,
    bit_and,
    shift_left,
    shift_right,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    matmul,
    power,
    equal,
    not_equal,
    less,
    less_equal,
    greater,
    greater_equal,
    in,
    not_in,
    is,
    is_not,
    negate,
    plus,
    invert,
    logical_not,
};

struct OperatorTraits {
    std::string_view symbol;
    /// What it does to tensors, as the registry names it.
    std::string_view operation;
    /// Higher binds tighter. Only the binary operators up to `matmul` have one.
    int precedence = 0;
};

const OperatorTraits& traits(Operator op);

constexpr bool is_comparison(Operator op) {
    return op >= Operator::equal && op <= Operator::greater_equal;
}

}  // namespace eindb::language

#pragma once

#include <cstdint>
#include <string_view>

namespace eindb {
struct ElementwiseOp;
}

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
    /// What it does to each element of a tensor; null if it is not elementwise.
    const ElementwiseOp* function;
    /// Higher binds tighter. Only the binary operators up to `matmul` have one.
    int precedence = 0;
};

const OperatorTraits& traits(Operator op);

constexpr bool is_comparison(Operator op) {
    return op >= Operator::equal && op <= Operator::greater_equal;
}

}  // namespace eindb::language

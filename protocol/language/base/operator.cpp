#include "protocol/language/base/operator.h"

#include <array>

namespace eindb::language {

const OperatorTraits& traits(Operator op) {
    // In the order of the enumeration.
    static constexpr auto table = std::to_array<OperatorTraits>({
        {"|", "bitwise_or", 1},
        {"^", "bitwise_xor", 2},
        {"&", "bitwise_and", 3},
        {"<<", "left_shift", 4},
        {">>", "right_shift", 4},
        {"+", "add", 5},
        {"-", "sub", 5},
        {"*", "mul", 6},
        {"/", "div", 6},
        {"//", "floor_divide", 6},
        {"%", "mod", 6},
        {"@", "matmul", 6},
        {"**", "pow"},
        {"==", "eq"},
        {"!=", "ne"},
        {"<", "lt"},
        {"<=", "lte"},
        {">", "gt"},
        {">=", "gte"},
        {"in", ""},
        {"not in", ""},
        {"is", ""},
        {"is not", ""},
        {"-", "negative"},
        {"+", "positive"},
        {"~", "invert"},
        {"not", ""},
    });
    static_assert(table.size() == static_cast<std::size_t>(Operator::logical_not) + 1);
    return table[static_cast<std::size_t>(op)];
}

}  // namespace eindb::language

#include "protocol/language/base/operator.h"

#include <array>

#include "core/ops/elementwise.h"

namespace eindb::language {

const OperatorTraits& traits(Operator op) {
    // In the order of the enumeration.
    static constexpr auto table = std::to_array<OperatorTraits>({
        {"|", &op::bitwise_or, 1},
        {"^", &op::bitwise_xor, 2},
        {"&", &op::bitwise_and, 3},
        {"<<", &op::left_shift, 4},
        {">>", &op::right_shift, 4},
        {"+", &op::add, 5},
        {"-", &op::sub, 5},
        {"*", &op::mul, 6},
        {"/", &op::div, 6},
        {"//", &op::floor_divide, 6},
        {"%", &op::mod, 6},
        {"@", nullptr, 6},
        {"**", &op::pow},
        {"==", &op::eq},
        {"!=", &op::ne},
        {"<", &op::lt},
        {"<=", &op::lte},
        {">", &op::gt},
        {">=", &op::gte},
        {"in", nullptr},
        {"not in", nullptr},
        {"is", nullptr},
        {"is not", nullptr},
        {"-", &op::negative},
        {"+", &op::positive},
        {"~", &op::invert},
        {"not", nullptr},
    });
    static_assert(table.size() == static_cast<std::size_t>(Operator::logical_not) + 1);
    return table[static_cast<std::size_t>(op)];
}

}  // namespace eindb::language

// Comparisons, tests and operations on bits. No gradient flows through any of them.

#include "core/ops/elementwise/tables.h"

namespace eindb {
namespace op {

constexpr std::string_view pair = "x, y|other";

constexpr ElementwiseOp eq{"eq", {"equal"}, pair, "x == y.", typing::test};
constexpr ElementwiseOp ne{"ne", {"not_equal"}, pair, "x != y.", typing::test};
constexpr ElementwiseOp lt{"lt", {"less"}, pair, "x < y.", typing::test};
constexpr ElementwiseOp lte{"lte", {"less_equal", "le"}, pair, "x <= y.", typing::test};
constexpr ElementwiseOp gt{"gt", {"greater"}, pair, "x > y.", typing::test};
constexpr ElementwiseOp gte{"gte", {"greater_equal", "ge"}, pair, "x >= y.", typing::test};
constexpr ElementwiseOp isnan{"isnan", {}, "x", "Whether x is NaN.", typing::test};
constexpr ElementwiseOp isinf{"isinf", {}, "x", "Whether x is an infinity.", typing::test};
constexpr ElementwiseOp isfinite{
    "isfinite", {}, "x", "Whether x is neither NaN nor an infinity.", typing::test};

constexpr ElementwiseOp logical_and{
    .name = "logical_and",
    .signature = pair,
    .summary = "Whether neither is zero.",
    .typing = typing::truth,
    .kernel = "bitwise_and",
    .unfilled = Unfilled::zero_in_any,
};

constexpr ElementwiseOp logical_or{"logical_or",  {},          pair, "Whether either is not zero.",
                                   typing::truth, "bitwise_or"};
constexpr ElementwiseOp logical_xor{
    "logical_xor", {}, pair, "Whether just one is not zero.", typing::truth, "bitwise_xor"};
constexpr ElementwiseOp logical_not{"logical_not", {},      "x", "Whether x is zero.",
                                    typing::truth, "invert"};

constexpr ElementwiseOp bitwise_and{
    .name = "bitwise_and",
    .signature = pair,
    .summary = "x & y.",
    .typing = typing::promoted,
    .unfilled = Unfilled::zero_in_any,
};

constexpr ElementwiseOp bitwise_or{"bitwise_or", {}, pair, "x | y.", typing::promoted};
constexpr ElementwiseOp bitwise_xor{"bitwise_xor", {}, pair, "x ^ y.", typing::promoted};
constexpr ElementwiseOp invert{
    "invert", {"bitwise_not", "bitwise_invert"}, "x", "~x.", typing::promoted};
constexpr ElementwiseOp left_shift{
    "left_shift", {"bitwise_left_shift"}, pair, "x << y.", typing::numeric};
constexpr ElementwiseOp right_shift{
    "right_shift", {"bitwise_right_shift"}, pair, "x >> y.", typing::numeric};

}  // namespace op

ElementwiseTable logical_ops() {
    static constexpr std::array table{
        &op::eq,          &op::ne,          &op::lt,          &op::lte,         &op::gt,
        &op::gte,         &op::isnan,       &op::isinf,       &op::isfinite,    &op::logical_and,
        &op::logical_or,  &op::logical_xor, &op::logical_not, &op::bitwise_and, &op::bitwise_or,
        &op::bitwise_xor, &op::invert,      &op::left_shift,  &op::right_shift};
    return table;
}

}  // namespace eindb

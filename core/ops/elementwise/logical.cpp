// Comparisons, tests and operations on bits. No gradient flows through any of them.

#include "core/ops/elementwise/operation.h"

namespace eindb {

const ElementwiseTable& logical_ops() {
    using enum ElementwiseNode::Unfilled;
    constexpr std::string_view pair = "x, y|other";
    static const ElementwiseTable table{
        {"eq", {"equal"}, pair, "x == y.", typing::test},
        {"ne", {"not_equal"}, pair, "x != y.", typing::test},
        {"lt", {"less"}, pair, "x < y.", typing::test},
        {"lte", {"less_equal", "le"}, pair, "x <= y.", typing::test},
        {"gt", {"greater"}, pair, "x > y.", typing::test},
        {"gte", {"greater_equal", "ge"}, pair, "x >= y.", typing::test},

        {"isnan", {}, "x", "Whether x is NaN.", typing::test},
        {"isinf", {}, "x", "Whether x is an infinity.", typing::test},
        {"isfinite", {}, "x", "Whether x is neither NaN nor an infinity.", typing::test},

        {
            .name = "logical_and",
            .signature = pair,
            .summary = "Whether neither is zero.",
            .typing = typing::truth,
            .kernel = "bitwise_and",
            .unfilled = zero_in_any,
        },
        {"logical_or", {}, pair, "Whether either is not zero.", typing::truth, "bitwise_or"},
        {"logical_xor", {}, pair, "Whether just one is not zero.", typing::truth, "bitwise_xor"},
        {"logical_not", {}, "x", "Whether x is zero.", typing::truth, "invert"},

        {
            .name = "bitwise_and",
            .signature = pair,
            .summary = "x & y.",
            .typing = typing::promoted,
            .unfilled = zero_in_any,
        },
        {"bitwise_or", {}, pair, "x | y.", typing::promoted},
        {"bitwise_xor", {}, pair, "x ^ y.", typing::promoted},
        {"invert", {"bitwise_not", "bitwise_invert"}, "x", "~x.", typing::promoted},
        {"left_shift", {"bitwise_left_shift"}, pair, "x << y.", typing::numeric},
        {"right_shift", {"bitwise_right_shift"}, pair, "x >> y.", typing::numeric},
    };
    return table;
}

}  // namespace eindb

#pragma once

#include <cstdint>

namespace eindb {

/// How an elementwise result follows from a sparse operand's unfilled cells.
enum class Unfilled : std::uint8_t {
    computed,       ///< They are zeros like any other.
    zero_in_any,    ///< The result is zero there, whatever the other operand: mul, and.
    zero_in_first,  ///< The same, but for the first operand only: div.
};

/// What the unfilled cells of a sparse operand mean to a reduction.
enum class UnfilledCells : std::uint8_t {
    ignored,       ///< A zero changes nothing: sum.
    first_counts,  ///< A second zero changes nothing: prod, max.
    all_count,     ///< Their number matters: variance.
};

}  // namespace eindb

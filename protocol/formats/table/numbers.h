#pragma once

// The numbers in a table's cells, in its dialect. Faults throw a `Misread`.

#include <optional>
#include <string>
#include <string_view>

#include "protocol/formats/table/dialect.h"
#include "protocol/formats/text/value_buffer.h"

namespace eindb::table {

/// Whether a cell that C reads as a number has that value here.
bool has_c_numbers(const Dialect& dialect);

/// The cell as C would spell it. Where the decimal mark is open, it is the likelier one.
std::optional<std::string> likely_number(std::string_view cell, const Dialect& dialect);

/// Whether `missing=` names the value of a number that is spelled as in C.
bool is_missing_number(std::string_view plain, const Notation& notation);

/// Adds the number or the gap in a cell to `values`, which are of `dtype`. False if it has text.
bool add_number(ValueBuffer& values, DType dtype, std::string_view cell, const Dialect& dialect);

/// Adds NaN for the cell `at` a place.
void add_gap(ValueBuffer& values, DType dtype, const char* at);

}  // namespace eindb::table

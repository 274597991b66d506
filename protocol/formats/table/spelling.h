#pragma once

// What the text of one cell means, as people, spreadsheets and programs write it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "protocol/formats/table/notation.h"

namespace eindb::table {

enum class CellKind : std::uint8_t {
    empty,
    missing,  ///< Says that it has no value: "NA", "null".
    number,
    placeholder,  ///< May say so too, but only `missing=` can tell: "?", "***", "#DIV/0!".
    text,
};

CellKind kind_of(std::string_view cell, const Notation& notation);

/// Without the blanks and no-break spaces at either end.
std::string_view trim_spaces(std::string_view text);

bool is_missing(std::string_view cell, const Notation& notation);

/// "#DIV/0!", "#NAME?".
bool is_spreadsheet_error(std::string_view cell);

/// The value of a cell that is all one number as C spells it.
std::optional<double> c_number(std::string_view cell);

/// The cell as C would spell it, if it is a number where `decimal` is the decimal mark. Thousands
/// may be grouped, an exponent may be Fortran's, and true and false are 1 and 0.
std::optional<std::string> plain_number(std::string_view cell, char decimal);

/// The two parts of "(1+2j)", "1-2i" or "2j".
std::optional<std::pair<std::string_view, std::string_view>> complex_parts(std::string_view cell);

/// Whether text is a number with something around it, and so no name: "$5", "<0.1", "1.5x".
bool is_decorated_number(std::string_view cell);

/// Whether text is a well-known unit of measure: "kg", "[m/s2]", "1/s".
bool is_unit(std::string_view cell);

/// Whether a label has the digits of a date or a time.
bool is_date(std::string_view label);

/// "Total", "Sum" and their kin.
bool is_total_label(std::string_view cell);

bool has_digit(std::string_view text);

}  // namespace eindb::table

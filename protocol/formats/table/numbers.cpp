#include "protocol/formats/table/numbers.h"

#include <algorithm>
#include <limits>

#include "protocol/formats/table/spelling.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

char likely_decimal(const Dialect& dialect) {
    return dialect.decimal.value_or(dialect.notation.separator == ';' ? ',' : '.');
}

char other_decimal(char decimal) { return decimal == '.' ? ',' : '.'; }

void check_unambiguous(std::string_view cell, std::string_view plain, const Dialect& dialect) {
    const char usual = likely_decimal(dialect);
    if (dialect.decimal || cell.find(usual) != std::string_view::npos) return;
    const std::optional<std::string> otherwise = plain_number(cell, other_decimal(usual));
    if (!otherwise || *otherwise == plain) return;
    misread(cell.data(), ErrorCode::bad_request,
            "{} could be {} or {}; say decimal=point or decimal=comma", excerpt(cell), *otherwise,
            plain);
}

}  // namespace

bool has_c_numbers(const Dialect& dialect) {
    return dialect.notation.missing_numbers.empty() && likely_decimal(dialect) == '.';
}

std::optional<std::string> likely_number(std::string_view cell, const Dialect& dialect) {
    const char usual = likely_decimal(dialect);
    std::optional<std::string> plain = plain_number(cell, usual);
    return plain || dialect.decimal ? plain : plain_number(cell, other_decimal(usual));
}

bool is_missing_number(std::string_view plain, const Notation& notation) {
    const auto& gaps = notation.missing_numbers;
    return !gaps.empty() && std::ranges::count(gaps, *c_number(plain)) > 0;
}

bool add_number(ValueBuffer& values, DType dtype, std::string_view cell, const Dialect& dialect) {
    const bool is_gap = cell.empty() || is_missing(cell, dialect.notation);
    const std::optional<std::string> plain = is_gap ? std::nullopt : likely_number(cell, dialect);
    if (plain) check_unambiguous(cell, *plain, dialect);
    if (is_gap || (plain && is_missing_number(*plain, dialect.notation))) {
        add_gap(values, dtype, cell.data());
        return true;
    }
    if (plain) {
        values.parse_respelled(*plain, cell.data());
        if (is_complex(dtype)) values.add(false);
        return true;
    }
    const auto parts = complex_parts(cell);
    if (!parts) return false;
    if (!is_complex(dtype)) {
        misread(cell.data(), ErrorCode::type_error, "{} is complex; say dtype=complex128",
                excerpt(cell));
    }
    values.parse_respelled(parts->first, cell.data());
    values.parse_respelled(parts->second, cell.data());
    return true;
}

void add_gap(ValueBuffer& values, DType dtype, const char* at) {
    if (!is_inexact(dtype)) {
        misread(at, ErrorCode::type_error, "a cell without a value is NaN, which does not fit {}",
                to_string(dtype));
    }
    values.add(std::numeric_limits<double>::quiet_NaN(), {});
    if (is_complex(dtype)) values.add(false);
}

}  // namespace eindb::table

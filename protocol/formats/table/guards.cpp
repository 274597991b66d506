#include "protocol/formats/table/guards.h"

#include <algorithm>

#include "protocol/formats/io/input.h"
#include "protocol/formats/table/dates.h"
#include "protocol/formats/table/spelling.h"

namespace eindb::table {
namespace {

std::string_view after_apostrophes(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of('\''), text.size()));
}

}  // namespace

bool is_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    return first != std::string_view::npos && (text.substr(first, 1).find_first_of("=+-@") == 0 ||
                                               text.substr(0, 1).find_first_of("\t\r\n") == 0);
}

bool needs_guard(std::string_view text) {
    text = after_apostrophes(text);
    if (is_formula(text)) return true;
    const CellKind kind = kind_of(trim_spaces(text), {});
    return kind == CellKind::number || kind == CellKind::missing;
}

bool is_guarded(std::string_view text) {
    return text.starts_with('\'') &&
           (needs_guard(text) || reads_as_date(trim_spaces(after_apostrophes(text))));
}

}  // namespace eindb::table

#include "protocol/formats/table/cells.h"

#include <algorithm>

#include "protocol/formats/io/unicode.h"
#include "protocol/formats/table/spelling.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

/// The closing quote of a cell whose text starts at `text`, or `end`.
const char* closing_quote(const char* text, const char* end, char quote) {
    for (text = std::find(text, end, quote); end - text > 1 && text[1] == quote;)
        text = std::find(text + 2, end, quote);
    return text;
}

/// Where a cell ends that has no quotes.
const char* cell_end(const char* text, const char* end, char separator) {
    return std::find_if(text, end, [&](char c) {
        return c == separator || is_line_end(c) || (separator == blanks && c == '\t');
    });
}

/// Whether the word at `text` starts a comment, and is not a value such as "#N/A".
bool opens_comment(const char* text, const char* end, const Notation& notation) {
    if (text == end || *text != notation.comment) return false;
    const std::string_view value = trim_spaces({text, cell_end(text, end, notation.separator)});
    const bool is_error = is_spreadsheet_error(value) && value.find(' ') == std::string_view::npos;
    return !is_error && !is_missing(value, notation);
}

/// Whether what would be a comment after a number could be the rest of a row, as in "1#,3.5,4".
bool could_hold_cells(const char* mark, const char* end, const Notation& notation) {
    if (notation.is_comment_stated) return false;
    const char* next = cell_end(mark, end, notation.separator);
    if (notation.separator == blanks) {
        if (next == mark + 1) return !is_blank(mark[-1]);
        next = std::find_if(next, end, [](char c) { return is_digit(c) || is_line_end(c); });
    }
    return next != end && !is_line_end(*next);
}

/// Cuts a comment off an unquoted cell, if one follows its number.
Cell without_comment(const Cell& cell, const char* end, const Notation& notation) {
    if (!notation.comment) return cell;
    const std::size_t inside = cell.text.find(*notation.comment);
    const bool follows = inside == std::string_view::npos;
    if (follows && (cell.is_last || notation.separator != blanks)) return cell;
    const char* mark = follows ? cell.next : cell.text.data() + inside;
    if (!opens_comment(mark, end, notation)) return cell;
    const std::string_view number = trim_blanks({cell.text.data(), mark});
    // Old C libraries print "1.#INF".
    if (!c_number(number) || mark[-1] == '.') return cell;
    if (could_hold_cells(mark, end, notation)) return cell;
    return {number, std::find_if(mark, end, is_line_end), true};
}

}  // namespace

const char* skip_padding(const char* text, const char* end, char separator) {
    while (text != end && (*text == ' ' || (*text == '\t' && separator != '\t'))) ++text;
    return text;
}

std::optional<Cell> cell_ending_at(std::string_view text, const char* stop, const char* end,
                                   char separator) {
    const char* next = skip_padding(stop, end, separator);
    if (next == end || is_line_end(*next)) return Cell{text, next, true};
    if (*next == separator) return Cell{text, next + 1, false};
    if (separator == blanks && next != stop) return Cell{text, next, false};
    return std::nullopt;
}

Cell scan_cell(const char* text, const char* end, const Notation& notation) {
    const char separator = notation.separator;
    text = skip_padding(text, end, separator);
    const char* quote =
        text != end && *text == notation.quote ? closing_quote(text + 1, end, *text) : nullptr;
    if (quote == end) {
        const char* line_end = std::find_if(text, end, is_line_end);
        return {.text = {text, line_end}, .next = line_end, .is_last = true, .is_unclosed = true};
    }
    if (quote != nullptr) {
        if (auto cell = cell_ending_at(trim_spaces({text + 1, quote}), quote + 1, end, separator)) {
            cell->is_quoted = true;
            cell->quoted = {text + 1, quote};
            return *cell;
        }
    }
    const char* stop = cell_end(text, end, separator);
    return without_comment(*cell_ending_at(trim_spaces({text, stop}), stop, end, separator), end,
                           notation);
}

std::vector<Cell> take_record(std::string_view& text, const Notation& notation) {
    std::vector<Cell> cells;
    do {
        if (cells.size() == max_columns) {
            misread(text.data(), ErrorCode::too_large, "a table has at most {} columns",
                    max_columns);
        }
        cells.push_back(scan_cell(text.data(), end_of(text), notation));
        text = {cells.back().next, end_of(text)};
    } while (!cells.back().is_last);
    take_line(text);
    return cells;
}

std::string cell_name(const Cell& cell, const Notation& notation) {
    std::string name;
    for (std::size_t i = 0; i < cell.text.size(); ++i) {
        name += cell.text[i];
        if (cell.is_quoted && cell.text[i] == notation.quote) ++i;
    }
    return to_utf8(name);
}

std::string cell_string(const Cell& cell, const Notation& notation) {
    Cell whole = cell;
    if (cell.is_quoted) whole.text = cell.quoted;
    return cell_name(whole, notation);
}

std::vector<std::string> split_list(std::string_view list) {
    const Notation notation{.comment = std::nullopt};
    std::vector<std::string> items;
    for (const Cell& cell : take_record(list, notation)) items.push_back(cell_name(cell, notation));
    if (!list.empty()) {
        fail(ErrorCode::bad_request,
             "a list has commas between its items, but {} follows a line break", excerpt(list));
    }
    return items;
}

bool is_comment(std::string_view text, const Notation& notation) {
    const char* start = skip_padding(text.data(), end_of(text), notation.separator);
    if (!opens_comment(start, end_of(text), notation)) return false;
    text = {start, end_of(text)};
    const std::string_view line = take_line(text);
    if (notation.is_comment_stated || notation.separator == blanks || line.size() == 1 ||
        is_blank(line[1]) || line[1] == line[0]) {
        return true;
    }
    return !has_digit(line.substr(std::min(line.find(notation.separator), line.size())));
}

std::size_t whole_records(std::string_view text, const Notation& notation) {
    const bool is_last_try = text.size() >= longest_record;
    text = text.substr(0, whole_lines(text));
    if (!notation.quote) return text.size();
    const char* end = end_of(text);
    // Only the records with a quote in them need a closer look.
    for (std::size_t done = 0;;) {
        const std::size_t quote = text.find(*notation.quote, done);
        if (quote == std::string_view::npos) return text.size();
        const std::size_t start = done + whole_lines(text.substr(done, quote - done));
        Cell cell{{}, text.data() + start, false};
        if (is_comment(text.substr(start), notation))
            cell = {{}, std::find_if(cell.next, end, is_line_end), true};
        while (!cell.is_last) cell = scan_cell(cell.next, end, notation);
        if (cell.is_unclosed && start == 0 && is_last_try) {
            misread(cell.text.data(), ErrorCode::bad_request,
                    "this quote is not closed within {} MiB; if it is an ordinary character, say "
                    "quote=none",
                    longest_record >> 20U);
        }
        if (cell.is_unclosed) return start;
        done = cell.next - text.data();
    }
}

}  // namespace eindb::table

#include "protocol/formats/table/cells.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "protocol/formats/io/unicode.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

bool remove_start(std::string_view& text, std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
}

std::string_view trim_spaces(std::string_view text) {
    text = trim_blanks(text);
    while (remove_start(text, no_break_space)) {
    }
    while (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
    return text;
}

std::string_view take_digits(std::string_view& text) {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
}

bool remove_group_mark(std::string_view& text, char decimal) {
    static constexpr std::array<std::string_view, 5> marks{" ", "'", no_break_space, "\u202F",
                                                           "\u2019"};
    return remove_start(text, decimal == '.' ? "," : ".") ||
           std::ranges::any_of(marks, [&](auto mark) { return remove_start(text, mark); });
}

bool is_c_number(std::string_view text) {
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    double value = 0;
    return !text.empty() && std::from_chars(text.data(), end_of(text), value).ptr == end_of(text);
}

bool is_spreadsheet_error(std::string_view cell) {
    return cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
}

/// The closing quote of a cell whose text starts at `text`, or `end`.
const char* closing_quote(const char* text, const char* end) {
    for (text = std::find(text, end, '"'); end - text > 1 && text[1] == '"';)
        text = std::find(text + 2, end, '"');
    return text;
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

Cell scan_cell(const char* text, const char* end, char separator) {
    text = skip_padding(text, end, separator);
    const char* quote = text != end && *text == '"' ? closing_quote(text + 1, end) : nullptr;
    if (quote == end) {
        const char* line_end = std::find_if(text, end, is_line_end);
        return {.text = {text, line_end}, .next = line_end, .is_last = true, .is_unclosed = true};
    }
    if (quote != nullptr) {
        if (auto cell = cell_ending_at(trim_spaces({text + 1, quote}), quote + 1, end, separator)) {
            cell->is_quoted = true;
            return *cell;
        }
    }
    const char* stop = std::find_if(text, end, [&](char c) {
        return c == separator || is_line_end(c) || (separator == blanks && c == '\t');
    });
    return *cell_ending_at(trim_spaces({text, stop}), stop, end, separator);
}

std::vector<Cell> take_record(std::string_view& text, char separator) {
    std::vector<Cell> cells;
    do {
        if (cells.size() == max_columns) {
            misread(text.data(), ErrorCode::too_large, "a table has at most {} columns",
                    max_columns);
        }
        cells.push_back(scan_cell(text.data(), end_of(text), separator));
        text = {cells.back().next, end_of(text)};
    } while (!cells.back().is_last);
    take_line(text);
    return cells;
}

std::string cell_name(const Cell& cell) {
    std::string name;
    for (std::size_t i = 0; i < cell.text.size(); ++i) {
        name += cell.text[i];
        if (cell.is_quoted && cell.text[i] == '"') ++i;
    }
    return to_utf8(name);
}

bool is_remark(std::string_view text, char separator) {
    const std::string_view line = take_line(text);
    if (!line.starts_with('#')) return false;
    if (line.size() == 1 || is_blank(line[1]) || line[1] == '#') return true;
    const std::string_view first = scan_cell(line.data(), end_of(line), separator).text;
    const bool is_value = is_spreadsheet_error(first) || is_missing(first);
    const std::string_view rest(end_of(first), end_of(line));
    return !is_value && (separator == blanks || std::ranges::none_of(rest, is_digit));
}

bool is_missing(std::string_view cell) {
    static constexpr std::array<std::string_view, 7> words{"na",   "n/a",  "#n/a", "#na",
                                                           "<na>", "null", "none"};
    return cell.size() <= 4 && std::ranges::count(words, lower_case(cell)) > 0;
}

bool is_spoiled_value(std::string_view cell) {
    const auto* const first =
        std::ranges::find_if(cell, [](unsigned char c) { return std::isalnum(c) != 0; });
    if (first == cell.end()) return cell == "?" || cell == "-";
    return is_digit(*first) || is_spreadsheet_error(cell);
}

std::optional<std::string> plain_number(std::string_view cell, char decimal) {
    std::string plain;
    plain.reserve(cell.size());
    if (remove_start(cell, "-") || remove_start(cell, "\u2212")) plain = "-";
    const std::string_view leading = take_digits(cell);
    plain += leading;
    if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
        while (remove_group_mark(cell, decimal)) {
            const std::string_view group = take_digits(cell);
            if (group.size() != 3) return std::nullopt;
            plain += group;
        }
    }
    for (const char c : cell) {
        if (c == '.' && decimal != '.') return std::nullopt;
        plain += c == decimal ? '.' : c;
    }
    if (is_c_number(plain)) return plain;
    const std::string word = lower_case(plain);
    if (word == "true" || word == "false") return word == "true" ? "1" : "0";
    return std::nullopt;
}

std::optional<std::pair<std::string_view, std::string_view>> complex_parts(std::string_view cell) {
    if (cell.starts_with('(') && cell.ends_with(')')) cell = cell.substr(1, cell.size() - 2);
    if (!cell.ends_with('j') && !cell.ends_with('i')) return std::nullopt;
    cell.remove_suffix(1);
    if (is_c_number(cell)) return std::pair(std::string_view("0"), cell);
    double value = 0;
    const char* middle = std::from_chars(cell.data(), end_of(cell), value).ptr;
    std::string_view imaginary(middle, end_of(cell));
    if (middle == cell.data() || imaginary.find_first_of("+-") != 0) return std::nullopt;
    // NumPy's savetxt writes "1+-2j".
    if (imaginary.starts_with('+')) imaginary.remove_prefix(1);
    if (!is_c_number(imaginary)) return std::nullopt;
    return std::pair(std::string_view(cell.data(), middle), imaginary);
}

}  // namespace eindb::table

#include "protocol/formats/table/first_row.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <vector>

#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

using WholeNumbers = std::vector<std::int32_t>;

std::optional<std::int32_t> whole_number(std::string_view cell) {
    std::int32_t number = 0;
    const auto [stop, error] = std::from_chars(cell.data(), end_of(cell), number);
    return error == std::errc() && stop == end_of(cell) ? std::optional(number) : std::nullopt;
}

/// The row's values, after an empty corner; none unless all are whole.
WholeNumbers whole_values(const Record& row, const Dialect& dialect) {
    WholeNumbers numbers;
    for (std::size_t column = 0; column < std::min(dialect.width, row.cells.size()); ++column) {
        if (dialect.is_text[column] || (column == 0 && row.kinds[0] == CellKind::empty)) continue;
        const auto number = whole_number(row.cells[column].text);
        if (!number) return {};
        numbers.push_back(*number);
    }
    return numbers;
}

bool rises_evenly(const WholeNumbers& numbers) {
    if (numbers.size() < 2) return false;
    const auto step_to = [&](std::size_t i) { return Index{numbers[i]} - numbers[i - 1]; };
    for (std::size_t i = 2; i < numbers.size(); ++i) {
        if (step_to(i) != step_to(1)) return false;
    }
    return numbers.size() == 2 ? step_to(1) == 1 : step_to(1) > 0;
}

bool counts_from_zero(const WholeNumbers& numbers) {
    return rises_evenly(numbers) && numbers[0] == 0 && numbers[1] == 1;
}

std::vector<std::string_view> column_of(std::span<const Record> rows, std::size_t column) {
    std::vector<std::string_view> cells;
    for (const Record& row : rows) {
        if (column < row.cells.size()) cells.push_back(row.cells[column].text);
    }
    return cells;
}

/// "Date" above dates, or an empty corner above labels or row numbers.
bool has_corner(std::span<const Record> rows, const Dialect& dialect) {
    const std::string_view corner = rows[0].cells[0].text;
    const std::vector<std::string_view> labels = column_of(rows.subspan(1), 0);
    if (dialect.is_text[0] && !has_digit(corner) && std::ranges::all_of(labels, has_digit))
        return true;
    return corner.empty() && rows[0].count(CellKind::empty) == 1 &&
           (dialect.is_text[0] || labels[0] == "0") && std::ranges::count(labels, "") == 0;
}

std::optional<std::string_view> sign_in_numbers(std::span<const Record> rows,
                                                const Dialect& dialect) {
    const WholeNumbers numbers = whole_values(rows[0], dialect);
    if (numbers.empty() || std::set(numbers.begin(), numbers.end()).size() < numbers.size())
        return std::nullopt;
    const auto below = rows.subspan(1);
    bool has_whole_below = false;
    for (std::size_t column = 0; column < dialect.width; ++column) {
        if (dialect.is_text[column]) continue;
        const std::vector<std::string_view> cells = column_of(below, column);
        if (are_printed_floats(cells, '.') || are_printed_floats(cells, ','))
            return "has whole numbers, unlike the rows below it";
        has_whole_below |= std::ranges::any_of(
            cells, [](std::string_view cell) { return whole_number(cell).has_value(); });
    }
    if (counts_from_zero(numbers) && (!has_whole_below || dialect.is_text[0]))
        return "counts from 0, unlike the rows below it";

    // Small numbers are what people type as data, while years and the like are larger.
    const auto is_large = [](const WholeNumbers& some) {
        return !some.empty() && std::ranges::min(some) >= 100;
    };
    const auto is_series = [&](const Record& row) {
        const WholeNumbers values = whole_values(row, dialect);
        return is_large(values) && rises_evenly(values);
    };
    if (is_series(rows[0]) && std::ranges::none_of(below, is_series))
        return "rises in even steps, unlike the rows below it";
    if (is_large(numbers) && dialect.is_text[0] && !has_whole_below)
        return "has whole numbers, unlike the rows below it";
    return std::nullopt;
}

bool repeats_names(const Record& row, std::span<const std::string> names) {
    std::set<std::string_view> cells{""};
    for (const Cell& cell : row.cells) cells.insert(cell.text);
    return std::ranges::any_of(names, has_digit) &&
           std::ranges::all_of(names,
                               [&](const std::string& name) { return cells.contains(name); });
}

}  // namespace

std::optional<std::string_view> sign_of_header(std::span<const Record> rows, const Dialect& dialect,
                                               std::span<const std::string> stored_names) {
    if (repeats_names(rows[0], stored_names)) return "has the names of the stored columns";
    if (rows[0].count(CellKind::number) == 0 &&
        std::ranges::count(rows[0].cells, "Na", &Cell::text) > 0)
        return "has Na, which may be sodium";
    if (rows.size() < 2 || rows[0].cells.size() != dialect.width) return std::nullopt;
    if (dialect.width > 1 && has_corner(rows, dialect)) return "starts unlike the rows below it";
    return sign_in_numbers(rows, dialect);
}

bool could_be_one_column(std::span<const Record> rows, bool is_under_one_name) {
    bool has_sign = is_under_one_name;
    for (const Record& row : rows) {
        if (row.cells.size() != 2 || !plain_number({row.text.data(), row.cells[1].next}, ','))
            return false;
        const std::string_view fraction = row.cells[1].text;
        has_sign |= row.cells[0].text == "-0" ||
                    (fraction.size() > 2 && fraction[0] == '0' && is_digit(fraction[1]) &&
                     std::ranges::any_of(rows, [&](const Record& other) {
                         return other.cells.back().text.size() != fraction.size();
                     }));
    }
    return has_sign;
}

bool has_numbered_header(std::span<const Record> rows) {
    const std::vector<Cell>& cells = rows[0].cells;
    if (rows.size() < 2 || cells.size() < 2 || !cells[0].text.empty()) return false;
    for (std::size_t column = 1; column < cells.size(); ++column) {
        if (cells[column].text != std::to_string(column - 1)) return false;
    }
    return rows[1].cells[0].text == "0";
}

}  // namespace eindb::table

#include "protocol/formats/table/first_row.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

#include "core/base/parse_number.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

using WholeNumbers = std::vector<std::int32_t>;

std::optional<std::int32_t> whole_number(std::string_view cell) {
    return parse_number<std::int32_t>(cell);
}

/// None unless all are whole.
WholeNumbers whole_numbers(std::span<const std::string_view> cells) {
    WholeNumbers numbers;
    for (const std::string_view cell : cells) {
        const auto number = whole_number(cell);
        if (!number) return {};
        numbers.push_back(*number);
    }
    return numbers;
}

/// Two numbers are a series only if they are neighbours.
bool rises_evenly(const WholeNumbers& numbers) {
    if (numbers.size() < 2) return false;
    const auto step_to = [&](std::size_t i) { return Index{numbers[i]} - numbers[i - 1]; };
    for (std::size_t i = 2; i < numbers.size(); ++i) {
        if (step_to(i) != step_to(1)) return false;
    }
    return numbers.size() == 2 ? step_to(1) == 1 : step_to(1) > 0;
}

bool counts_up(const WholeNumbers& numbers) {
    return rises_evenly(numbers) && numbers[1] == numbers[0] + 1;
}

bool is_year(std::int32_t number) { return number >= 1900 && number < 2100; }

/// The cells that are not in columns of text, nor under an empty corner.
std::vector<std::string_view> values_of(std::span<const Record> rows, const Dialect& dialect,
                                        bool has_corner) {
    std::vector<std::string_view> cells;
    for (const Record& row : rows) {
        const std::size_t width = std::min(dialect.width, row.cells.size());
        for (std::size_t column = has_corner ? 1 : 0; column < width; ++column) {
            if (!dialect.is_text[column]) cells.push_back(row.cells[column].text);
        }
    }
    return cells;
}

std::optional<HeaderSign> sign_in_numbers(std::span<const Record> rows, const Dialect& dialect) {
    const bool has_corner = rows[0].kinds[0] == CellKind::empty;
    const auto numbers_of = [&](const Record& row) {
        return whole_numbers(values_of({&row, 1}, dialect, has_corner));
    };
    const WholeNumbers numbers = numbers_of(rows[0]);
    if (numbers.empty() || std::set(numbers.begin(), numbers.end()).size() < numbers.size())
        return std::nullopt;

    const std::vector<std::string_view> below = values_of(rows.subspan(1), dialect, has_corner);
    bool has_whole_below = false;
    bool has_year_below = false;
    for (const std::string_view cell : below) {
        has_whole_below |= whole_number(cell).has_value();
        has_year_below |= is_year(whole_number(cell).value_or(0));
    }
    const bool is_series =
        rises_evenly(numbers) && std::ranges::none_of(rows.subspan(1), rises_evenly, numbers_of);
    const bool counts_from_zero = counts_up(numbers) && numbers[0] == 0;
    // Small numbers are what people type as data, while wavelengths and the like are larger.
    const bool is_large = numbers[0] >= 100;

    if (counts_from_zero && !has_whole_below)
        return HeaderSign{"counts from 0, unlike the rows below it", true};
    if (std::ranges::all_of(numbers, is_year) && !has_year_below)
        return HeaderSign{"looks like years, unlike the rows below it", rises_evenly(numbers)};
    if (counts_from_zero ? has_corner || (is_series && numbers.size() > 2)
                         : is_series && is_large) {
        return HeaderSign{"rises in even steps, unlike the rows below it",
                          dialect.is_text[0] && !has_whole_below && counts_up(numbers)};
    }
    if (are_printed_floats(below, '.') || are_printed_floats(below, ',') ||
        (!has_whole_below && numbers.size() > 1 && (has_corner || is_large))) {
        return HeaderSign{"has whole numbers, unlike the rows below it"};
    }
    return std::nullopt;
}

/// "Date" above dates, or the empty corner that pandas leaves above its index.
std::optional<HeaderSign> sign_in_corner(const Record& row,
                                         std::span<const std::string_view> labels,
                                         const Dialect& dialect, const TableOptions& options) {
    constexpr std::string_view words = "starts unlike the rows below it";
    if (!row.cells[0].text.empty()) {
        if (!dialect.is_text[0] || has_digit(row.cells[0].text) ||
            !std::ranges::all_of(labels, has_digit))
            return std::nullopt;
        return HeaderSign{words, std::ranges::all_of(labels, is_date)};
    }
    if (row.count(CellKind::empty) > 1 || std::ranges::count(labels, "") > 0) return std::nullopt;
    if (dialect.is_text[0]) return HeaderSign{words, true};
    const WholeNumbers index = whole_numbers(labels);
    if (index.empty()) return std::nullopt;
    // Unless they number the rows or are left out, these may be values under a gap.
    return HeaderSign{words, counts_up(index) || index == WholeNumbers{0} || options.columns};
}

/// Whether an append or a patch starts with the header of the stored table, which has numbers.
bool repeats_names(std::span<const Record> rows, std::span<const std::string> names) {
    const auto is_names = [&](const Record& row) {
        std::set<std::string_view> cells{""};
        for (const Cell& cell : row.cells) cells.insert(cell.text);
        return std::ranges::all_of(names,
                                   [&](const std::string& name) { return cells.contains(name); });
    };
    return std::ranges::any_of(names, has_digit) && is_names(rows[0]) &&
           std::ranges::none_of(rows.subspan(1), is_names);
}

}  // namespace

std::optional<HeaderSign> sign_of_header(std::span<const Record> rows, const Dialect& dialect,
                                         const DecodeOptions& options) {
    const Record& row = rows[0];
    if (repeats_names(rows, options.target_columns))
        return HeaderSign{"has the names of the stored columns", rows.size() > 1};
    if (rows.size() < 2 || row.cells.size() != dialect.width) return std::nullopt;

    std::vector<std::string_view> labels;
    for (const Record& other : rows.subspan(1)) labels.push_back(other.cells[0].text);
    // A row that has a date like the others is one of them.
    if (dialect.is_text[0] && has_digit(row.cells[0].text) && has_digit(labels[0]))
        return std::nullopt;

    const std::optional<HeaderSign> in_numbers = sign_in_numbers(rows, dialect);
    const std::optional<HeaderSign> in_corner =
        dialect.width > 1 ? sign_in_corner(row, labels, dialect, options.table) : std::nullopt;
    if (!in_corner || !in_numbers) return in_corner ? in_corner : in_numbers;
    return HeaderSign{in_corner->words,
                      in_corner->is_strong || in_numbers->is_strong || row.cells[0].text.empty()};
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

bool has_computed_value(const Record& row) {
    constexpr std::size_t longest_name = 15;
    return std::ranges::any_of(row.cells, [](const Cell& cell) {
        const std::optional<double> number = c_number(cell.text);
        return number && (!std::isfinite(*number) || cell.text.size() > longest_name);
    });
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

#include "protocol/formats/table/detection.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "protocol/formats/base/upload.h"
#include "protocol/formats/table/guards.h"
#include "protocol/formats/table/header.h"
#include "protocol/formats/table/stated.h"
#include "protocol/formats/table/text_header.h"

namespace eindb::table {
namespace {

/// Consumes the lines that `skip=` names, and the "sep=;" that Excel reads; gives what that says.
std::optional<char> skip_lines(TextScanner& text, Index count, LineList& skipped) {
    if (count < 0) fail(ErrorCode::bad_request, "skip must not be negative, but is {}", count);
    std::optional<char> separator;
    for (Index done = 0; const auto line = text.peek_line(); ++done) {
        const bool names_separator = line->size() == 5 && lower_case(line->substr(0, 4)) == "sep=";
        if (names_separator) separator = stated_separator(line->substr(4));
        if (done >= count && !names_separator) break;
        if (!trim_blanks(*line).empty()) skipped.add(text.position().line);
        text.skip_line(*line);
    }
    return separator;
}

/// Enough whole lines to judge by: many if they are short, and a few if they are long.
std::string_view peek_sample(TextScanner& text, std::optional<char> comment) {
    return text.peek_records(text_head_bytes, [&](std::string_view some) {
        Index wanted = some.size() < (1U << 20U) ? 32 : some.size() < (16U << 20U) ? 6 : 1;
        const std::size_t length = whole_lines(some);
        for (some = some.substr(0, length); wanted > 0 && !some.empty();) {
            const std::string_view line = take_line(some);
            if (!line.empty() && line[0] != comment) --wanted;
        }
        return wanted == 0 ? length : 0;
    });
}

/// The most usual number of cells among the rows with values; of equals, the last to come.
std::size_t usual_width(std::span<const Record> records, Reading reading) {
    // Where rows may be all text, a number may be only in a title.
    const bool any_values = reading == Reading::numbers
                                ? std::ranges::any_of(records, &Record::has_values)
                                : records.back().has_values();
    std::map<std::size_t, Index> votes;
    std::size_t usual = 0;
    for (const Record& record : records) {
        if (any_values && !record.has_values()) continue;
        const Index count = ++votes[record.cells.size()];
        if (count >= votes[usual]) usual = record.cells.size();
    }
    return usual;
}

/// The columns in which the rows with values have text more often than numbers.
std::vector<bool> label_columns(std::span<const Record> records, std::size_t width) {
    std::vector<Index> lead(width);
    for (const Record& record : records) {
        if (record.cells.size() != width || !record.has_values()) continue;
        for (std::size_t column = 0; column < width; ++column) {
            const CellKind kind = record.kinds[column];
            lead[column] += kind == CellKind::text ? 1 : kind == CellKind::number ? -1 : 0;
        }
    }
    std::vector<bool> is_text(width);
    for (std::size_t column = 0; column < width; ++column) is_text[column] = lead[column] > 0;
    return is_text;
}

/// The same once the header is known, so that all rows count. A text counts only once, since one
/// that recurs among numbers is likely to mark gaps.
std::vector<bool> text_columns(std::span<const Record> rows, std::size_t width) {
    std::vector<bool> is_text(width);
    for (std::size_t column = 0; column < width; ++column) {
        std::set<std::string_view> texts;
        std::size_t numbers = 0;
        for (const Record& row : rows) {
            if (row.cells.size() != width) continue;
            if (row.kinds[column] == CellKind::text) texts.insert(row.cells[column].text);
            if (row.kinds[column] == CellKind::number) ++numbers;
        }
        is_text[column] = texts.size() > numbers;
    }
    return is_text;
}

/// How many columns the request needs, as far as it tells.
Index expected_width(const DecodeOptions& options) {
    if (options.shape) return options.shape->size() == 2 ? options.shape->back() : 1;
    if (options.patched_shape && options.patched_shape->size() == 2)
        return options.patched_shape->back();
    return options.target && options.target->shape.size() == 2 ? options.target->shape.back() : 1;
}

/// Settles the width, less the columns that only trailing separators make, and fits the names to
/// it.
void settle_columns(Dialect& dialect, std::span<const Record> rows, Index expected) {
    std::vector<std::string>& names = dialect.names;
    const auto is_unused = [&](std::size_t column) {
        return (column >= names.size() || names[column].empty()) &&
               std::ranges::all_of(rows, [&](const Record& row) {
                   return column >= row.kinds.size() || row.kinds[column] == CellKind::empty;
               });
    };
    while (dialect.width > static_cast<std::size_t>(std::max<Index>(expected, 1)) &&
           is_unused(dialect.width - 1)) {
        --dialect.width;
    }
    dialect.is_text.resize(dialect.width);
    if (names.empty()) return;
    // R gives no name to its first column, the row names.
    if (names.size() < dialect.width) names.insert(names.begin(), "");
    names.resize(dialect.width);
}

/// The cells of `rows` that are not in columns of text.
std::vector<std::string_view> value_cells(std::span<const Record> rows, const Dialect& dialect) {
    std::vector<std::string_view> cells;
    for (const Record& row : rows) {
        for (std::size_t column = 0; column < std::min(dialect.width, row.cells.size()); ++column) {
            if (!dialect.is_text[column]) cells.push_back(row.cells[column].text);
        }
    }
    return cells;
}

std::optional<char> detect_decimal(std::span<const std::string_view> cells, char separator) {
    bool has_points = false;
    bool has_commas = false;
    for (const std::string_view cell : cells) {
        const auto with_point = plain_number(cell, '.');
        const auto with_comma = plain_number(cell, ',');
        if (with_point == with_comma) continue;
        has_points |= !with_comma;
        has_commas |= !with_point ||
                      (separator == ';' && cell.find(',') != std::string_view::npos && with_comma);
    }
    if (has_points == has_commas) return std::nullopt;
    return has_points ? '.' : ',';
}

/// Consumes the lines up to the body, and notes those that hold more than separators.
void skip_to_body(TextScanner& text, std::string_view sample, const TableStart& start,
                  char separator, TableReport& report) {
    for (std::string_view above(sample.data(), start.body); !above.empty();) {
        text.skip_to(above.data());
        if (start.header && above.data() == start.header->text.data()) {
            report.header = text.position().line;
            above.remove_prefix(start.header->text.size());
        } else if (std::ranges::any_of(take_line(above),
                                       [&](char c) { return c != separator && !is_blank(c); })) {
            report.skipped.add(text.position().line);
        }
    }
    text.skip_to(start.body);
}

/// Every line of a tns file is whole coordinates, and then a value.
bool could_be_entry(const Record& record) {
    for (std::size_t column = 0; column + 1 < record.cells.size(); ++column) {
        const std::optional<double> number = c_number(record.cells[column].text);
        if (!number || *number < 0 || *number != std::trunc(*number)) return false;
    }
    return true;
}

}  // namespace

Dialect read_dialect(TextScanner& text, std::string_view separators, const DecodeOptions& options,
                     Reading reading, TableReport& report) {
    const TableOptions& table = options.table;
    Dialect dialect = stated_dialect(table);
    dialect.reading = reading;
    Notation& notation = dialect.notation;
    const std::optional<char> announced = skip_lines(text, table.skip, report.skipped);
    const std::string_view sample = peek_sample(text, notation.comment);
    if (!table.separator) {
        std::string candidates(separators);
        if (dialect.decimal == ',') std::erase(candidates, ',');
        const auto detect =
            reading == Reading::numbers ? detect_separator : detect_separator_among_text;
        notation.separator = announced ? *announced : detect(sample, candidates, notation);
    }
    check_distinct_marks(notation);

    const std::vector<Record> records = sample_records(sample, notation);
    if (records.empty()) {
        misread(sample.data(), ErrorCode::bad_request, "the table has no rows{}",
                notation.comment && sample.find(*notation.comment) != std::string_view::npos
                    ? "; if its lines are not comments, say comment=none"
                    : "");
    }
    dialect.width = usual_width(records, reading);
    dialect.is_text = label_columns(records, dialect.width);

    const auto find = is_mostly_text(records, dialect) ? find_start_among_text : find_start;
    const TableStart start = find(text, sample, records, dialect, options);
    report.warnings = start.warnings;
    if (start.header) {
        for (const Cell& cell : start.header->cells)
            dialect.names.emplace_back(unguarded(cell_name(cell, notation)));
    }
    dialect.is_text = text_columns(start.rows, dialect.width);
    settle_columns(dialect, start.rows, expected_width(options));
    const std::vector<std::string_view> cells = value_cells(start.rows, dialect);
    if (!dialect.decimal) dialect.decimal = detect_decimal(cells, notation.separator);
    dialect.has_printed_floats = are_printed_floats(cells, dialect.decimal.value_or('.'));
    skip_to_body(text, sample, start, notation.separator, report);
    return dialect;
}

bool recognize_table(std::string_view head, std::string_view separators) {
    if (head.find('\0') != std::string_view::npos) return false;
    const bool is_cut = head.size() == text_head_bytes;
    if (is_cut && whole_lines(head) > 0) head = head.substr(0, whole_lines(head));
    const Notation notation{.separator = detect_separator(head, separators, {})};
    const std::vector<Record> records = sample_records(head, notation);
    if (records.empty()) return false;
    const bool has_values = std::ranges::any_of(records, &Record::has_values);
    if (!is_blank(notation.separator))
        return has_values || ((records.size() > 1 || is_cut) && records.back().cells.size() > 1);
    // A damaged tns file must not pass for a table, so rows of numbers have to rule it out.
    return std::ranges::any_of(records, [](const Record& record) {
        return record.count(CellKind::number) > record.count(CellKind::text) &&
               !record.text.starts_with('%') && !could_be_entry(record);
    });
}

}  // namespace eindb::table

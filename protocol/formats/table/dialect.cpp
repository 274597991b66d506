#include "protocol/formats/table/dialect.h"

#include <algorithm>
#include <map>
#include <span>

#include "protocol/formats/format.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/table/header.h"

namespace eindb::table {
namespace {

char stated_separator(std::string_view name) {
    if (name == "comma") return ',';
    if (name == "semicolon") return ';';
    if (name == "tab" || name == "\\t") return '\t';
    if (name == "space") return blanks;
    if (name.size() != 1 || name.find_first_of("0123456789.+-eE\"\r\n") == 0) {
        fail(
            ErrorCode::bad_request,
            "separator must be comma, semicolon, tab, space or one mark that no number has, not {}",
            excerpt(name));
    }
    return name[0];
}

char stated_decimal(std::string_view name) {
    if (name == "." || name == "point") return '.';
    if (name == "," || name == "comma") return ',';
    fail(ErrorCode::bad_request, "decimal must be point or comma, not {}", excerpt(name));
}

/// Consumes the lines that `skip=` names, and the "sep=;" that Excel reads; gives what that says.
std::optional<char> skip_lines(TextScanner& text, Index count) {
    if (count < 0) fail(ErrorCode::bad_request, "skip must not be negative, but is {}", count);
    std::optional<char> separator;
    for (Index skipped = 0; const auto line = text.peek_line(); ++skipped) {
        const bool names_separator = line->size() == 5 && lower_case(line->substr(0, 4)) == "sep=";
        if (names_separator) separator = stated_separator(line->substr(4));
        if (skipped >= count && !names_separator) break;
        text.skip_line(*line);
    }
    return separator;
}

/// Enough whole lines to judge by: many if they are short, and a few if they are long.
std::string_view peek_sample(TextScanner& text) {
    return text.peek_records(text_head_bytes, [](std::string_view some) {
        const Index wanted = some.size() < (1U << 20U) ? 32 : some.size() < (16U << 20U) ? 6 : 1;
        return std::ranges::count_if(some, is_line_end) >= wanted ? whole_lines(some) : 0;
    });
}

/// The most usual number of cells among the rows with values; of equals, the last to come.
std::size_t usual_width(std::span<const Record> records) {
    const bool any_values = std::ranges::any_of(records, &Record::has_values);
    std::map<std::size_t, Index> votes;
    std::size_t usual = 0;
    for (const Record& record : records) {
        if (any_values && !record.has_values()) continue;
        const Index count = ++votes[record.cells.size()];
        if (count >= votes[usual]) usual = record.cells.size();
    }
    return usual;
}

std::vector<bool> text_columns(std::span<const Record> records, std::size_t width) {
    std::vector<Index> lead(width);
    for (const Record& record : records) {
        if (!record.has_values() || record.cells.size() != width) continue;
        for (std::size_t column = 0; column < width; ++column) {
            const CellKind kind = record.kinds[column];
            lead[column] += kind == CellKind::text ? 1 : kind == CellKind::number ? -1 : 0;
        }
    }
    std::vector<bool> is_text(width);
    for (std::size_t column = 0; column < width; ++column) is_text[column] = lead[column] > 0;
    return is_text;
}

/// NumPy's savetxt puts the header in a remark, on the line above the data.
std::vector<Cell> header_in_remark(std::string_view above, const Dialect& dialect) {
    while (!above.empty() && is_line_end(above.back())) above.remove_suffix(1);
    std::string_view line = above.substr(whole_lines(above));
    if (!line.starts_with('#') || dialect.separator == blanks || dialect.width < 2) return {};
    line.remove_prefix(1);
    std::vector<Cell> cells = take_record(line, dialect.separator);
    const bool is_padded_remark = cells.size() > 1 && cells[1].text.empty();
    return cells.size() == dialect.width && !is_padded_remark ? cells : std::vector<Cell>();
}

/// Settles the width, less the columns that only trailing separators make, and fits the names to
/// it.
void settle_columns(Dialect& dialect, std::span<const Record> rows, const DecodeOptions& options) {
    std::vector<std::string>& names = dialect.names;
    const auto is_unused = [&](std::size_t column) {
        return (column >= names.size() || names[column].empty()) &&
               std::ranges::all_of(rows, [&](const Record& row) {
                   return column >= row.kinds.size() || row.kinds[column] == CellKind::empty;
               });
    };
    const Shape known = options.shape.value_or(options.target ? options.target->shape : Shape());
    const Index stated = known.size() == 2 ? known[1] : 1;
    while (dialect.width > static_cast<std::size_t>(std::max<Index>(stated, 1)) &&
           is_unused(dialect.width - 1)) {
        --dialect.width;
    }
    if (names.empty()) return;
    // R gives no name to its first column, the row names.
    if (names.size() < dialect.width) names.insert(names.begin(), "");
    names.resize(dialect.width);
}

std::optional<char> detect_decimal(std::span<const Record> rows, char separator) {
    bool has_points = false;
    bool has_commas = false;
    for (const Record& row : rows) {
        for (const Cell& cell : row.cells) {
            const auto with_point = plain_number(cell.text, '.');
            const auto with_comma = plain_number(cell.text, ',');
            if (with_point == with_comma) continue;
            has_points |= !with_comma;
            has_commas |=
                !with_point ||
                (separator == ';' && cell.text.find(',') != std::string_view::npos && with_comma);
        }
    }
    if (has_points == has_commas) return std::nullopt;
    return has_points ? '.' : ',';
}

/// A spreadsheet saves 2 for 2.0, and at most 15 digits.
bool has_printed_floats(std::span<const Record> rows, char decimal) {
    bool has_sign_of_program = false;
    for (const Record& row : rows) {
        for (const Cell& cell : row.cells) {
            const std::optional<std::string> number = plain_number(cell.text, decimal);
            if (!number) continue;
            if (number->find_first_not_of("-0123456789") == std::string::npos) return false;
            std::string_view digits =
                std::string_view(*number).substr(0, number->find_first_of("eE"));
            digits.remove_prefix(std::min(digits.find_first_of("123456789"), digits.size()));
            has_sign_of_program |=
                number->ends_with(".0") || std::ranges::count_if(digits, is_digit) > 15;
        }
    }
    return has_sign_of_program;
}

}  // namespace

Dialect read_dialect(TextScanner& text, std::string_view separators, const DecodeOptions& options) {
    const TableOptions& table = options.table;
    const std::optional<char> announced = skip_lines(text, table.skip);
    const std::string_view sample = peek_sample(text);

    Dialect dialect;
    if (table.decimal) dialect.decimal = stated_decimal(*table.decimal);
    std::string candidates(separators);
    if (dialect.decimal == ',') std::erase(candidates, ',');
    dialect.separator = table.separator ? stated_separator(*table.separator)
                        : announced     ? *announced
                                        : detect_separator(sample, candidates);

    const std::vector<Record> records = sample_records(sample, dialect.separator);
    if (records.empty()) misread(sample.data(), ErrorCode::bad_request, "the table has no rows");
    dialect.width = usual_width(records);
    dialect.is_text = text_columns(records, dialect.width);

    const TableStart top = find_start(records, dialect, table.header);
    const auto rows = std::span(records).subspan(top.start);
    const char* data = rows.empty() ? end_of(records.back().text) : rows[0].text.data();
    const std::vector<Cell> header = top.header != nullptr ? top.header->cells
                                     : table.header == false
                                         ? std::vector<Cell>()
                                         : header_in_remark({sample.data(), data}, dialect);
    for (const Cell& cell : header) dialect.names.push_back(unguarded_name(cell_name(cell)));
    settle_columns(dialect, rows, options);
    if (!dialect.decimal) dialect.decimal = detect_decimal(rows, dialect.separator);
    dialect.has_printed_floats = has_printed_floats(rows, dialect.decimal.value_or('.'));
    text.skip_to(data);
    return dialect;
}

std::optional<char> recognize_table(std::string_view head, std::string_view separators) {
    if (head.find('\0') != std::string_view::npos) return std::nullopt;
    const char separator = detect_separator(head, separators);
    const std::vector<Record> records = sample_records(head, separator);
    const bool goes_on = records.size() > 1 || (!records.empty() && head.size() == text_head_bytes);
    const bool has_columns = goes_on && records.back().cells.size() > 1;
    if (!has_columns && !std::ranges::any_of(records, &Record::has_values)) return std::nullopt;
    return separator;
}

}  // namespace eindb::table

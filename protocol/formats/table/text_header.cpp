#include "protocol/formats/table/text_header.h"

#include <algorithm>

#include "protocol/formats/table/dates.h"
#include "protocol/formats/table/guards.h"
#include "protocol/formats/table/roles.h"

namespace eindb::table {
namespace {

bool is_title_of_text(const Record& record, std::size_t width) {
    // R gives no name to its first column.
    if (record.cells.size() + 1 == width && record.cells[0].is_quoted && width > 2) return false;
    const bool is_padded = width > 1 && record.filled() == 1 && !record.cells[0].text.empty();
    return record.cells.size() < width || record.filled() == 0 || is_padded;
}

bool starts_with_times(std::span<const Record> rows, Reading reading) {
    const auto has_time = [&](const Record& row, std::size_t column) {
        if (column >= row.cells.size()) return false;
        const std::string_view cell = row.cells[column].text;
        return reads_as_date(cell) || (is_date(cell) && is_digit(cell[0])) ||
               (reading == Reading::times && row.kinds[column] == CellKind::number);
    };
    for (std::size_t column = 0; column < rows[0].cells.size(); ++column) {
        const auto has_one = [&](const Record& row) { return has_time(row, column); };
        if (has_one(rows[0]) && (rows.size() == 1 || reading == Reading::times ||
                                 std::ranges::any_of(rows.subspan(1), has_one)))
            return true;
    }
    return false;
}

bool has_stored_names(const Record& record, const Dialect& dialect, const DecodeOptions& options) {
    return std::ranges::all_of(record.cells, [&](const Cell& cell) {
        const std::string name = cell_name(cell, dialect.notation);
        return std::ranges::count(options.target_columns, unguarded(name)) > 0;
    });
}

bool adjoin(const Record& above, const Record& below) {
    return end_of(above.text) == below.text.data() &&
           (below.filled() > 0 || below.cells[0].is_quoted);
}

}  // namespace

bool is_mostly_text(std::span<const Record> records, const Dialect& dialect) {
    if (dialect.reading != Reading::columns) return dialect.reading != Reading::numbers;
    for (std::size_t column = 0; column < dialect.width; ++column) {
        Index numbers = 0;
        Index texts = 0;
        for (const Record& record : records) {
            if (record.cells.size() != dialect.width) continue;
            numbers += record.kinds[column] == CellKind::number ? 1 : 0;
            texts += record.kinds[column] == CellKind::text ? 1 : 0;
        }
        if (numbers > 0 && 2 * numbers >= texts && !dialect.is_text[column]) return false;
    }
    return true;
}

TableStart find_start_among_text(const TextScanner& text, std::string_view sample,
                                 std::span<const Record> records, const Dialect& dialect,
                                 const DecodeOptions& options) {
    const std::optional<bool> stated = options.table.header;
    const auto line_of = [&](const Record& record) { return text.line_at(record.text.data()); };
    TableStart start{std::nullopt, records, sample.data()};
    const auto drop_row = [&] {
        start.body = end_of(start.rows[0].text);
        start.rows = start.rows.subspan(1);
    };

    bool has_header = stated.value_or(true);
    if (!stated && dialect.reading == Reading::strings &&
        !has_stored_names(records[0], dialect, options)) {
        has_header = false;
        start.warnings.push_back(
            fmt::format("line {} was read as a row; say header=true if it names the columns, or "
                        "header=false if it is data",
                        line_of(records[0])));
    }
    const auto is_data = [&] { return !stated && starts_with_times(start.rows, dialect.reading); };
    const auto is_title = [&] {
        const Record& record = start.rows[0];
        return is_title_of_text(record, dialect.width) &&
               (record.cells.size() < dialect.width || !is_data());
    };
    while (has_header && start.rows.size() > 1 && is_title()) drop_row();

    if (has_header && !is_data()) {
        const std::span<const Record> rows = start.rows;
        if (!stated && rows.size() > 2 && !adjoin(rows[0], rows[1]) && adjoin(rows[1], rows[2]) &&
            !starts_with_times(rows.subspan(1), dialect.reading)) {
            misread(rows[0].text.data(), ErrorCode::bad_request,
                    "this line could be a title or the header; say skip={} to pass it, or "
                    "header=true if it names the columns",
                    line_of(rows[1]) - 1);
        }
        start.header = rows[0];
        drop_row();
        if (!options.table.units && dialect.width > 1 && !start.rows.empty() &&
            is_rule(start.rows[0]))
            drop_row();
    }
    skip_units(start, options.table.units.value_or(0));
    return start;
}

}  // namespace eindb::table

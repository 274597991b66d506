#include "protocol/formats/table/sample.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

/// More numbers are better, and then less text. Empty if the separator does not split the rows.
using Score = std::optional<std::pair<Index, Index>>;

Score score_separator(std::string_view text, char separator) {
    if (separator != blanks && text.find(separator) == std::string_view::npos) return std::nullopt;
    std::vector<Record> rows = sample_records(text, separator);
    // Titles have their own punctuation, so only lines with digits vote, if there are any.
    const auto lacks_digits = [](const Record& row) {
        return std::ranges::none_of(row.text, is_digit);
    };
    if (!std::ranges::all_of(rows, lacks_digits)) std::erase_if(rows, lacks_digits);

    const auto is_split = [](const Record& row) { return row.cells.size() > 1; };
    if (rows.empty() ||
        (!is_split(rows.back()) && 2 * std::ranges::count_if(rows, is_split) <= std::ssize(rows))) {
        return std::nullopt;
    }
    std::pair<Index, Index> score;
    for (const Record& row : rows) {
        score.first += static_cast<Index>(row.count(CellKind::number));
        score.second -= static_cast<Index>(row.count(CellKind::text));
    }
    return score;
}

}  // namespace

CellKind kind_of(const Cell& cell) {
    if (cell.text.empty()) return CellKind::empty;
    if (is_missing(cell.text)) return CellKind::missing;
    const bool is_number =
        plain_number(cell.text, '.') || plain_number(cell.text, ',') || complex_parts(cell.text);
    return is_number ? CellKind::number : CellKind::text;
}

std::size_t Record::count(CellKind kind) const { return std::ranges::count(kinds, kind); }

std::vector<Record> sample_records(std::string_view text, char separator) {
    constexpr std::size_t most_records = 200;
    std::vector<Record> records;
    for (std::size_t cells = 0;
         !text.empty() && records.size() < most_records && cells <= max_columns;) {
        if (is_remark(text, separator)) {
            take_line(text);
            continue;
        }
        const char* start = text.data();
        Record record{{}, take_record(text, separator), {}};
        record.text = {start, text.data()};
        cells += record.cells.size();
        for (const Cell& cell : record.cells) record.kinds.push_back(kind_of(cell));
        const Cell& first = record.cells[0];
        if (!first.is_last || !first.text.empty() || first.is_quoted)
            records.push_back(std::move(record));
    }
    return records;
}

char detect_separator(std::string_view text, std::string_view separators) {
    char best = separators[0];
    Score best_score;
    // Of equal scores the last counts: a semicolon or a tab is seldom there by chance.
    for (const char separator : separators) {
        if (const Score score = score_separator(text, separator); score && score >= best_score) {
            best = separator;
            best_score = score;
        }
    }
    return best_score || !score_separator(text, blanks) ? best : blanks;
}

}  // namespace eindb::table

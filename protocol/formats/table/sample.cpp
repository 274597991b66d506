#include "protocol/formats/table/sample.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

/// More numbers are better, and then less text. Empty if the separator does not split the rows.
using Score = std::optional<std::pair<Index, Index>>;

/// Text counts once for each of the cells that a rarer separator would make of it.
Index text_weight(const Cell& cell) {
    const auto is_rare_separator = [](char c) { return c == ';' || c == '|' || c == '\t'; };
    return 1 + (cell.is_quoted ? 0 : std::ranges::count_if(cell.text, is_rare_separator));
}

Score score_separator(std::string_view text, const Notation& notation) {
    if (notation.separator != blanks && text.find(notation.separator) == std::string_view::npos)
        return std::nullopt;
    std::vector<Record> rows = sample_records(text, notation);
    // Titles have their own punctuation, so only lines with digits vote, if there are any.
    const auto lacks_digits = [](const Record& row) { return !has_digit(row.text); };
    if (!std::ranges::all_of(rows, lacks_digits)) std::erase_if(rows, lacks_digits);

    const auto is_split = [](const Record& row) { return row.cells.size() > 1; };
    if (rows.empty() ||
        (!is_split(rows.back()) && 2 * std::ranges::count_if(rows, is_split) <= std::ssize(rows))) {
        return std::nullopt;
    }
    std::pair<Index, Index> score;
    for (const Record& row : rows) {
        score.first += static_cast<Index>(row.count(CellKind::number));
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
            const CellKind kind = row.kinds[column];
            if (kind == CellKind::text || kind == CellKind::placeholder)
                score.second -= text_weight(row.cells[column]);
        }
    }
    return score;
}

/// How a separator splits the first records of a table.
struct Split {
    /// The most records that have one number of cells, above 1.
    Index alike = 0;
    Index records = 0;
    Index numbers = 0;
    Index texts = 0;

    Split(std::string_view text, const Notation& notation) {
        std::map<std::size_t, Index> widths;
        for (const Record& record : sample_records(text, notation)) {
            if (record.cells.size() > 1) alike = std::max(alike, ++widths[record.cells.size()]);
            ++records;
            numbers += static_cast<Index>(record.count(CellKind::number));
            texts += static_cast<Index>(record.count(CellKind::text));
        }
    }
};

}  // namespace

Record Record::take(std::string_view& text, const Notation& notation) {
    const char* start = text.data();
    Record record{{}, take_record(text, notation), {}};
    record.text = {start, text.data()};
    for (const Cell& cell : record.cells) record.kinds.push_back(kind_of(cell.text, notation));
    // Once in a row without numbers, this is sodium.
    if (record.count(CellKind::number) == 0 &&
        std::ranges::count(record.cells, "Na", &Cell::text) == 1) {
        record.kinds[std::ranges::find(record.cells, "Na", &Cell::text) - record.cells.begin()] =
            CellKind::text;
    }
    return record;
}

std::size_t Record::count(CellKind kind) const { return std::ranges::count(kinds, kind); }

bool Record::fits(const std::vector<bool>& is_text) const {
    if (cells.size() < is_text.size()) return false;
    for (std::size_t column = 0; column < cells.size(); ++column) {
        if (column >= is_text.size() ? kinds[column] != CellKind::empty
                                     : kinds[column] == CellKind::text && !is_text[column]) {
            return false;
        }
    }
    return true;
}

std::vector<Record> sample_records(std::string_view text, const Notation& notation) {
    constexpr std::size_t most_records = 200;
    std::vector<Record> records;
    for (std::size_t cells = 0;
         !text.empty() && records.size() < most_records && cells <= max_columns;) {
        if (is_comment(text, notation)) {
            take_line(text);
            continue;
        }
        Record record = Record::take(text, notation);
        cells += record.cells.size();
        const Cell& first = record.cells[0];
        if (!first.is_last || !first.text.empty() || first.is_quoted)
            records.push_back(std::move(record));
    }
    return records;
}

char detect_separator(std::string_view text, std::string_view separators, Notation notation) {
    const auto score_of = [&](char separator) {
        notation.separator = separator;
        return score_separator(text, notation);
    };
    char best = separators[0];
    Score best_score;
    // Of equal scores the last counts: a semicolon or a tab is seldom there by chance.
    for (const char separator : separators) {
        if (const Score score = score_of(separator); score && score >= best_score) {
            best = separator;
            best_score = score;
        }
    }
    if (best_score && (best != '\t' || best_score->second == 0)) return best;
    // Tabs and spaces may be mixed, which shows as text that blanks would split into numbers.
    const Score by_blanks = score_of(blanks);
    const bool blanks_win =
        by_blanks && (!best_score || (by_blanks->second == 0 && by_blanks > best_score));
    return blanks_win ? blanks : best;
}

char detect_separator_among_text(std::string_view text, std::string_view separators,
                                 Notation notation) {
    const char by_numbers = detect_separator(text, separators, notation);
    const auto split_by = [&](char separator) {
        notation.separator = separator;
        return Split(text, notation);
    };
    const Split first = split_by(by_numbers);
    const bool holds =
        by_numbers != blanks
            ? first.numbers > 0 || 2 * first.alike > first.records
            : first.numbers > first.texts || (first.numbers > 0 && first.alike == first.records);
    char best = holds ? by_numbers : separators[0];
    Index most_alike = holds ? first.alike : 0;
    for (const char separator : separators) {
        const Split split = split_by(separator);
        if (split.alike <= most_alike || 2 * split.alike <= split.records) continue;
        best = separator;
        most_alike = split.alike;
    }
    return best;
}

bool are_printed_floats(std::span<const std::string_view> cells, char decimal) {
    bool has_sign_of_program = false;
    for (const std::string_view cell : cells) {
        const std::optional<std::string> number = plain_number(cell, decimal);
        if (!number) continue;
        if (number->find_first_not_of("-0123456789") == std::string::npos) return false;
        std::string_view digits = std::string_view(*number).substr(0, number->find_first_of("eE"));
        digits.remove_prefix(std::min(digits.find_first_of("123456789"), digits.size()));
        has_sign_of_program |=
            number->ends_with(".0") || std::ranges::count_if(digits, is_digit) > 15;
    }
    return has_sign_of_program;
}

}  // namespace eindb::table

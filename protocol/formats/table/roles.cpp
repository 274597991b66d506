#include "protocol/formats/table/roles.h"

#include <algorithm>
#include <cctype>

#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

/// With each run of digits as one 0.
std::string label_form(std::string_view label) {
    std::string form;
    for (const char c : label) {
        if (!is_digit(c) || !form.ends_with('0')) form += is_digit(c) ? '0' : c;
    }
    return form;
}

bool is_word(const Record& record, std::size_t column) {
    return record.kinds[column] == CellKind::text &&
           !is_decorated_number(record.cells[column].text);
}

bool is_capital(char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; }

/// Most capitals are flags when alone, such as T for a trace of rain and F for false.
bool is_flag(std::string_view text) {
    return text.size() == 1 && is_capital(text[0]) && text.find_first_of("CJKLVW") != 0;
}

bool is_bracketed(std::string_view text) {
    return text.size() > 2 && text.find_first_of("([") == 0 &&
           text.find_last_of(")]") == text.size() - 1;
}

}  // namespace

bool is_rule(const Record& record) {
    const auto is_stroke = [](const Cell& cell) {
        return cell.text.find_first_not_of("-=_+:| ") == std::string_view::npos;
    };
    const auto is_long = [](const Cell& cell) { return cell.text.size() > 2; };
    return !record.has_values() && std::ranges::all_of(record.cells, is_stroke) &&
           std::ranges::any_of(record.cells, is_long);
}

RecordRoles::RecordRoles(std::span<const Record> records, const Dialect& dialect)
    : dialect_(dialect), has_word_labels_(dialect.width) {
    for (const Record& record : records) {
        if (record.cells.size() > 1 && record.kinds[1] != CellKind::empty)
            is_second_column_empty_ = false;
        if (!record.has_values() || record.cells.size() < dialect.width) continue;
        const bool fits = record.fits(dialect.is_text);
        for (std::size_t column = 0; column < dialect.width; ++column) {
            if (record.kinds[column] != CellKind::text) continue;
            const std::string_view text = record.cells[column].text;
            if (fits && has_digit(text)) label_forms_.emplace(column, label_form(text));
            if (fits && !is_date(text)) has_word_labels_[column] = true;
            if (!dialect.is_text[column] && record.count(CellKind::number) > 0)
                gap_marks_.insert(text);
        }
    }
}

bool RecordRoles::is_data(const Record& record) const {
    if (record.has_values() && record.count(CellKind::text) == 0) return true;
    return record.fits(dialect_.is_text) && (record.has_values() || has_usual_label(record));
}

bool RecordRoles::is_wide(const Record& record) const {
    const std::size_t cells = record.cells.size();
    const bool is_padded_title = cells > 1 && record.filled() == 1 && is_word(record, 0) &&
                                 (cells > 2 || !is_second_column_empty_);
    const bool has_width = cells == dialect_.width || (cells > 1 && cells + 1 == dialect_.width) ||
                           (cells == dialect_.width + 1 && record.kinds.back() == CellKind::empty);
    // A short line with numbers, such as "Station,42", is not R's header.
    const bool is_short_note = cells < dialect_.width && record.count(CellKind::number) > 0;
    return has_width && !is_padded_title && !is_short_note && record.filled() > 0;
}

bool RecordRoles::is_names(const Record& record) const {
    if (!is_wide(record) || record.count(CellKind::number) > 0 || has_usual_label(record))
        return false;
    // A name may look like a missing value, if other names outweigh it.
    const bool is_aligned = record.cells.size() >= dialect_.width;
    Index lead = 0;
    for (std::size_t column = 0; column < std::min(record.cells.size(), dialect_.width); ++column) {
        if (is_aligned && dialect_.is_text[column]) continue;
        lead += is_word(record, column) ? 1 : record.kinds[column] == CellKind::missing ? -1 : 0;
    }
    return lead > 0;
}

bool RecordRoles::could_be_units(const Record& record) const {
    if (!is_wide(record) || record.count(CellKind::number) > 0 || has_usual_label(record))
        return false;
    std::set<std::string_view> words;
    for (std::size_t column = 0; column < std::min(record.cells.size(), dialect_.width); ++column) {
        const std::string_view text = record.cells[column].text;
        if (dialect_.is_text[column]) continue;
        if (is_decorated_number(text) || gap_marks_.contains(text)) return false;
        if (is_word(record, column) && !is_flag(text) && !is_digit(text[0])) words.insert(text);
    }
    const std::string units = known_units(record);
    if (has_label(record)) return units.size() > 1;
    // One word across a row may well mark its gaps, unless the row lacks the label of the others.
    const bool has_labels = std::ranges::count(dialect_.is_text, true) > 0;
    return !units.empty() || std::ranges::any_of(words, is_bracketed) ||
           (!record.has_values() && words.size() > (has_labels ? 0 : 1));
}

bool RecordRoles::is_units(const Record& record) const {
    return could_be_units(record) && !has_label(record) && !known_units(record).empty();
}

bool RecordRoles::has_label(const Record& record) const {
    for (std::size_t column = 0; column < std::min(record.cells.size(), dialect_.width); ++column) {
        const std::string_view text = record.cells[column].text;
        if (!dialect_.is_text[column] || text.empty() || text == "-") continue;
        if (has_word_labels_[column] ? !lower_case(text).starts_with("unit") : is_date(text))
            return true;
    }
    return false;
}

/// Those above the columns of numbers, run together.
std::string RecordRoles::known_units(const Record& record) const {
    std::string units;
    for (std::size_t column = 0; column < std::min(record.cells.size(), dialect_.width); ++column) {
        const std::string_view text = record.cells[column].text;
        if (dialect_.is_text[column] || record.kinds[column] == CellKind::missing) continue;
        if (is_unit(text) && !is_flag(text) && text != units) units += text;
    }
    return units;
}

bool RecordRoles::is_title(const Record& record) const {
    return !is_data(record) && (!is_wide(record) || is_prose(record) || is_rule(record));
}

bool RecordRoles::could_be_row(const Record& title) const {
    if (title.filled() == 0 || is_prose(title)) return false;
    if (is_rule(title)) return title.fits(dialect_.is_text);
    if (!is_word(title, 0) || title.fits(dialect_.is_text) || has_usual_label(title)) return true;
    return title.has_values() && (dialect_.notation.separator != blanks || dialect_.is_text[0]);
}

bool RecordRoles::has_usual_label(const Record& record) const {
    for (std::size_t column = 0; column < std::min(record.cells.size(), dialect_.width); ++column) {
        if (dialect_.is_text[column] &&
            label_forms_.contains({column, label_form(record.cells[column].text)}) &&
            !is_decorated_number(record.cells[column].text)) {
            return true;
        }
    }
    return false;
}

bool RecordRoles::is_prose(const Record& record) const {
    const std::string_view first = record.cells[0].text;
    if (dialect_.notation.separator != blanks) return false;
    if (first.ends_with(':') && !record.fits(dialect_.is_text)) return true;
    return !dialect_.is_text[0] && first.size() > 1 && is_word(record, 0) && is_capital(first[0]) &&
           !is_capital(first[1]) && record.count(CellKind::number) == 1 &&
           record.text.find('.') == std::string_view::npos;
}

}  // namespace eindb::table

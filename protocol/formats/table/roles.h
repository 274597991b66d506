#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "protocol/formats/table/dialect.h"
#include "protocol/formats/table/sample.h"

namespace eindb::table {

/// What each of a table's first records could be, judged by itself against the table's columns.
class RecordRoles {
public:
    RecordRoles(std::span<const Record> records, const Dialect& dialect);

    /// Nothing in it but values, and text where the table has text.
    bool is_data(const Record& record) const;
    /// As wide as a header, or one cell short as R writes it, and more than a padded title.
    bool is_wide(const Record& record) const;
    /// Wide, with words above the columns of numbers.
    bool is_names(const Record& record) const;
    /// Wide, without a number, and with words that do not look like marks for gaps.
    bool could_be_units(const Record& record) const;
    /// The same, with a well-known unit and no label.
    bool is_units(const Record& record) const;
    /// Neither data nor wide, or else a rule, or prose above columns that blanks split.
    bool is_title(const Record& record) const;
    /// Whether a title could as well be a row that is short, damaged or without values.
    bool could_be_row(const Record& title) const;

private:
    bool has_usual_label(const Record& record) const;
    bool has_label(const Record& record) const;
    std::string known_units(const Record& record) const;
    bool is_prose(const Record& record) const;

    const Dialect& dialect_;
    bool is_second_column_empty_ = true;
    /// For each column, whether a row has a label there that is not a date.
    std::vector<bool> has_word_labels_;
    /// The text that rows have in place of a number.
    std::set<std::string_view> gap_marks_;
    /// For each column, the forms of the labels with digits that the rows have: "0-0-0" for a date.
    std::set<std::pair<std::size_t, std::string>> label_forms_;
};

/// Whether the record is a line drawn across the table: "--- ---", "|:--|---|".
bool is_rule(const Record& record);

}  // namespace eindb::table

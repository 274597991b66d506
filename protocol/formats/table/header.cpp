#include "protocol/formats/table/header.h"

#include <algorithm>
#include <string>

namespace eindb::table {
namespace {

class StartFinder {
public:
    StartFinder(std::span<const Record> records, const Dialect& dialect,
                std::optional<bool> has_header)
        : records_(records), dialect_(dialect) {
        if (has_header) {
            const auto is_title = [&](const Record& record) {
                return !is_wide(record) && !is_data(record);
            };
            while (start_ < records.size() && is_title(records[start_])) ++start_;
            if (*has_header && start_ < records.size()) header_ = &records[start_++];
            return;
        }
        while (start_ < records.size() && !is_data(records[start_])) ++start_;
        if (start_ == records.size()) {
            take_first_as_header();
        } else {
            look_above_data();
        }
    }

    TableStart top() const { return {header_, start_}; }

private:
    static bool is_empty(const Record& record) {
        return record.count(CellKind::empty) == record.cells.size();
    }
    static std::size_t filled(const Record& record) {
        return record.cells.size() - record.count(CellKind::empty);
    }

    /// Whether the record has a cell for each column, or all but one, and is more than a title.
    bool is_wide(const Record& record) const {
        const std::size_t cells = record.cells.size();
        const bool is_title = cells > 1 && filled(record) == 1 &&
                              record.kinds[0] == CellKind::text &&
                              (cells > 2 || !is_always_empty(1));
        const bool fits = cells == dialect_.width || (cells > 1 && cells + 1 == dialect_.width) ||
                          (cells == dialect_.width + 1 && record.kinds.back() == CellKind::empty);
        return fits && !is_title && !is_empty(record);
    }

    bool is_always_empty(std::size_t column) const {
        return std::ranges::all_of(records_, [&](const Record& record) {
            return column >= record.kinds.size() || record.kinds[column] == CellKind::empty;
        });
    }

    bool is_data(const Record& record) const {
        if (!record.has_values()) return false;
        return record.count(CellKind::text) == 0 || has_text_only_as_labels(record);
    }

    /// Whether the record is a full row whose text is all in the columns of text.
    bool has_text_only_as_labels(const Record& record) const {
        if (record.cells.size() != dialect_.width) return false;
        for (std::size_t column = 0; column < dialect_.width; ++column) {
            if (record.kinds[column] == CellKind::text && !dialect_.is_text[column]) return false;
        }
        return true;
    }

    /// No row is data: the table is a header alone, or will be refused for its text.
    void take_first_as_header() {
        start_ = 0;
        if (std::ranges::any_of(records_, &Record::has_values)) return;
        while (start_ < records_.size() && !is_wide(records_[start_])) ++start_;
        if (start_ < records_.size()) {
            header_ = &records_[start_++];
        } else {
            start_ = 0;
        }
    }

    /// Whether a record with both text and values is likelier a faulty row of data than a title.
    bool is_faulty_row(std::size_t i) const {
        const Record& record = records_[i];
        if (is_under_names(i) && has_only_spoiled_values(record)) return true;
        // A name may look like a missing value, as sodium's does.
        const bool is_mostly_names =
            record.count(CellKind::number) == 0 && record.count(CellKind::text) > 1;
        if (!record.has_values() || is_mostly_names) return false;
        if (dialect_.separator == blanks) return record.kinds[0] != CellKind::text;
        return record.cells.size() == dialect_.width || is_under_names(i);
    }

    bool is_under_names(std::size_t i) const {
        return follows_closely(i) && is_wide(records_[i - 1]) && !records_[i - 1].has_values();
    }

    /// Such a row must not pass for one of units. Columns of text have no say.
    bool has_only_spoiled_values(const Record& record) const {
        if (record.cells.size() != dialect_.width) return false;
        bool has_any = false;
        for (std::size_t column = 0; column < dialect_.width; ++column) {
            if (record.kinds[column] != CellKind::text || dialect_.is_text[column]) continue;
            if (!is_spoiled_value(record.cells[column].text)) return false;
            has_any = true;
        }
        return has_any;
    }

    void look_above_data() {
        // Rows that have a date or a label, but no values yet, are data too.
        while (follows_closely(start_) && !is_empty(records_[start_ - 1]) &&
               has_text_only_as_labels(records_[start_ - 1]))
            --start_;
        const std::size_t first_clean = start_;
        while (start_ > 0 && is_faulty_row(start_ - 1)) --start_;
        const bool has_mixed_rows = start_ < first_clean;

        std::size_t top = start_;
        while (top > 0 && is_empty(records_[top - 1])) --top;
        // Rows of group names or units may stand beside the names; those fill the most cells.
        for (std::size_t i = top; i > 0 && is_wide(records_[i - 1]) && is_names(records_[i - 1]);
             --i) {
            if (header_ == nullptr || filled(records_[i - 1]) >= filled(*header_))
                header_ = &records_[i - 1];
            if (dialect_.width == 1 || dialect_.separator == blanks || !follows_closely(i - 1))
                break;
        }
        if (header_ == nullptr && has_mixed_rows)
            refuse(records_[start_], "has both text and numbers");
        if (header_ != nullptr || top == 0) start_ = top;
        if (header_ == nullptr && start_ == first_clean) look_for_numbered_columns();
        if (header_ == nullptr && start_ > 0) check_decimal_column();
    }

    /// Whether there is a record on the line above this one.
    bool follows_closely(std::size_t i) const {
        return i > 0 && end_of(records_[i - 1].text) == records_[i].text.data();
    }

    static bool is_names(const Record& record) {
        return record.count(CellKind::text) >= record.count(CellKind::number);
    }

    /// pandas numbers the columns of a frame that has no names for them.
    void look_for_numbered_columns() {
        const Record& first = records_[start_];
        const std::size_t skipped = first.kinds[0] == CellKind::empty ? 1 : 0;
        const auto rest = records_.subspan(start_ + 1);
        if (first.cells.size() < 2 || rest.empty()) return;
        for (std::size_t i = skipped; i < first.cells.size(); ++i) {
            if (first.cells[i].text != std::to_string(i - skipped)) return;
        }
        if (skipped == 1 && rest[0].cells[0].text == "0") {
            header_ = &records_[start_++];
            return;
        }
        const auto is_whole = [](const Cell& cell) {
            return !cell.text.empty() &&
                   cell.text.find_first_not_of("-0123456789") == std::string_view::npos;
        };
        if (std::ranges::none_of(rest, [&](const Record& row) {
                return std::ranges::any_of(row.cells, is_whole);
            })) {
            refuse(first, "counts from 0, unlike the rows below it");
        }
    }

    /// Under a single name, "1,5" is as likely one number as two.
    void check_decimal_column() const {
        const Record& above = records_[start_ - 1];
        const auto rows = records_.subspan(start_);

        if (dialect_.separator != ',' || dialect_.width != 2 || above.cells.size() != 1 ||
            !follows_closely(start_))
            return;
        if (std::ranges::all_of(rows, [](const Record& row) {
                return plain_number({row.text.data(), row.cells.back().next}, ',').has_value();
            })) {
            misread(rows[0].text.data(), ErrorCode::bad_request,
                    "this could be two columns or one with decimal commas; say skip= to pass the "
                    "title, or separator=semicolon");
        }
    }

    [[noreturn]] static void refuse(const Record& record, std::string_view why) {
        std::string_view text = record.text;
        misread(
            record.text.data(), ErrorCode::bad_request,
            "the first row, {}, {}; say header=true if it names the columns, header=false if it "
            "is data, or skip= to pass it",
            excerpt(take_line(text)), why);
    }

    std::span<const Record> records_;
    const Dialect& dialect_;
    const Record* header_ = nullptr;
    std::size_t start_ = 0;
};

}  // namespace

TableStart find_start(std::span<const Record> records, const Dialect& dialect,
                      std::optional<bool> has_header) {
    return StartFinder(records, dialect, has_header).top();
}

}  // namespace eindb::table

#include "protocol/formats/table/rows.h"

#include <algorithm>
#include <utility>

#include "protocol/formats/base/table_report.h"
#include "protocol/formats/table/guards.h"
#include "protocol/formats/table/numbers.h"
#include "protocol/formats/table/refusals.h"
#include "protocol/formats/text/scanner.h"
#include "protocol/formats/text/text_columns.h"

namespace eindb::table {
namespace {

void note_line(LineStarts& lines, const char* start) {
    if (lines.first.size() < LineList::most_listed) lines.first.push_back(start);
    ++lines.count;
}

class RowParser {
public:
    RowParser(std::string_view text, const Dialect& dialect, const ColumnChoice& choice,
              DType dtype)
        : at_(text.data()),
          end_(end_of(text)),
          dialect_(dialect),
          notation_(dialect.notation),
          separator_(notation_.separator),
          choice_(choice),
          dtype_(dtype),
          keeps_text_(dialect.reading != Reading::numbers),
          is_plain_(!keeps_text_ && !is_complex(dtype) && has_c_numbers(dialect)),
          values_(dtype, keeps_text_ ? 0 : text.size() / 8),
          text_notation_(notation_) {
        if (!notation_.is_comment_stated) text_notation_.comment.reset();
    }

    ParsedRows parse() {
        const std::string_view text(at_, end_);
        const char* last_row = nullptr;
        while (at_ != end_) {
            if (is_line_end(*at_)) {
                ++at_;
            } else if (is_digit(*at_) || !skip_other_line()) {
                if (keeps_text_) {
                    starts_.push_back(at_);
                } else if (empty_rows_.count > 0) {
                    add_empty_rows();
                }
                last_row = at_;
                parse_row();
            }
        }
        return {text,
                choice_.arrange(values_.elements()),
                skipped_,
                empty_rows_,
                last_row,
                std::move(texts_),
                std::move(starts_)};
    }

private:
    /// Passes a comment, a blank line or a row of bare separators.
    bool skip_other_line() {
        const char* stop =
            std::find_if(at_, end_, [&](char c) { return c != separator_ && !is_blank(c); });
        if (stop != end_ && !is_line_end(*stop)) {
            if (*stop != notation_.comment || !is_comment({at_, end_}, notation_)) return false;
            stop = std::find_if(stop, end_, is_line_end);
            check_comment({at_, stop}, dialect_, choice_);
            note_line(skipped_, at_);
        } else if (separator_ != blanks) {
            const std::size_t cells = std::count(at_, stop, separator_) + 1;
            const bool is_row = cells > 1 && cells >= dialect_.width;
            // As a row of gaps, padding would make floats of all the integers.
            if (is_row && keeps_text_ && dialect_.has_printed_floats) return false;
            if (cells > 1) note_line(is_row ? empty_rows_ : skipped_, at_);
        }
        at_ = stop;
        return true;
    }

    void add_empty_rows() {
        for (Index i = 0; i < empty_rows_.count * choice_.width(); ++i)
            add_gap(values_, dtype_, empty_rows_.first[0]);
        empty_rows_ = {};
    }

    void parse_row() {
        const char* row = at_;
        bool spans_lines = false;
        std::size_t column = 0;
        for (bool is_last = false; !is_last; ++column) {
            const bool is_kept = choice_.contains(column);
            if (is_kept && is_plain_ && parse_plain(is_last)) continue;
            const bool is_text = keeps_text_ && column < dialect_.width && dialect_.is_text[column];
            const Cell cell = scan_cell(at_, end_, is_text ? text_notation_ : notation_);
            if (cell.is_unclosed) {
                misread(
                    cell.text.data(), ErrorCode::bad_request,
                    "this quote is never closed; if it is an ordinary character, say quote=none");
            }
            if (cell.is_quoted && std::any_of(at_, cell.next, is_line_end) &&
                !std::exchange(spans_lines, true)) {
                check_quotes(record_at(row), dialect_);
            }
            if (column >= dialect_.width && !cell.text.empty()) refuse_width(row);
            if (is_kept) add_cell(cell, column, row);
            at_ = cell.next;
            is_last = cell.is_last;
        }
        if (column < dialect_.width) refuse_width(row);
    }

    /// Nearly every cell is a number as C writes it.
    bool parse_plain(bool& is_last) {
        const char* start =
            at_ != end_ && is_blank(*at_) ? skip_padding(at_, end_, separator_) : at_;
        const char* stop = start != end_ ? parse_number(start) : nullptr;
        if (stop == nullptr) return false;
        if (stop != end_ && *stop == separator_ && *stop != blanks) [[likely]] {
            at_ = stop + 1;
            return true;
        }
        const std::optional<Cell> cell = cell_ending_at({}, stop, end_, separator_);
        if (!cell || (!cell->is_last && cell->next != end_ && *cell->next == notation_.comment)) {
            values_.undo();
            return false;
        }
        at_ = cell->next;
        is_last = cell->is_last;
        return true;
    }

    /// A number that does not fit may be only the start of its cell, as 1.5 is of "1.5D+03".
    const char* parse_number(const char* start) {
        try {
            return values_.parse(start, end_);
        } catch (const Misread&) {
            is_plain_ = false;
            return nullptr;
        }
    }

    void add_cell(const Cell& cell, std::size_t column, const char* row) {
        if (keeps_text_) return add_text(cell);
        if (!add_number(values_, dtype_, cell.text, dialect_))
            refuse_text(cell.text, column, {row, end_}, dialect_, choice_);
    }

    void add_text(const Cell& cell) {
        const std::string text = cell_string(cell, notation_);
        if (text.size() > max_string_bytes && unguarded(text).size() > max_string_bytes) {
            misread(cell.text.data(), ErrorCode::too_large,
                    "this cell has {} bytes, and a string at most {}; leave its column out with "
                    "columns=",
                    text.size(), max_string_bytes);
        }
        pack_text(texts_, text);
    }

    std::string_view record_at(const char* row) const {
        std::string_view rest(row, end_);
        take_record(rest, notation_);
        return {row, rest.data()};
    }

    [[noreturn]] void refuse_width(const char* row) const {
        std::string_view rest(row, end_);
        if (rest.starts_with("```"))
            misread(row, ErrorCode::bad_request, "this line is a Markdown fence; remove it");
        const std::vector<Cell> cells = take_record(rest, notation_);
        const bool hides_separator = std::ranges::any_of(cells, [&](const Cell& cell) {
            return cell.is_quoted && cell.text.find(separator_) != std::string_view::npos;
        });
        misread(row, ErrorCode::shape_mismatch,
                "this row has {} cells, but the table has {} columns{}", cells.size(),
                dialect_.width,
                cells.size() < dialect_.width && hides_separator && !notation_.is_quote_stated
                    ? "; if its quotes are ordinary characters, say quote=none"
                    : comment_advice({row, end_}, notation_));
    }

    const char* at_;
    const char* end_;
    const Dialect& dialect_;
    const Notation& notation_;
    char separator_;
    const ColumnChoice& choice_;
    DType dtype_;
    bool keeps_text_;
    bool is_plain_;
    ValueBuffer values_;
    /// In a column of text, "12 #3" is no number with a comment.
    Notation text_notation_;
    std::string texts_;
    std::vector<const char*> starts_;
    LineStarts skipped_;
    LineStarts empty_rows_;
};

}  // namespace

ParsedRows parse_rows(std::string_view text, const Dialect& dialect, const ColumnChoice& choice,
                      DType dtype) {
    return RowParser(text, dialect, choice, dtype).parse();
}

}  // namespace eindb::table

#include "protocol/formats/table/rows.h"

#include <algorithm>
#include <limits>

#include "protocol/formats/table/cells.h"
#include "protocol/formats/text/value_buffer.h"

namespace eindb::table {
namespace {

class RowParser {
public:
    RowParser(std::string_view text, const Dialect& dialect, const std::vector<bool>& kept,
              DType dtype)
        : at_(text.data()),
          end_(end_of(text)),
          dialect_(dialect),
          kept_(kept),
          dtype_(dtype),
          is_plain_(!is_complex(dtype) &&
                    dialect.decimal.value_or(dialect.separator == ';' ? ',' : '.') == '.'),
          values_(dtype, text.size() / 8) {}

    ParsedRows parse() {
        while (at_ != end_) {
            if (is_line_end(*at_)) {
                ++at_;
            } else if (is_digit(*at_) || !skip_other_line()) {
                add_empty_rows();
                parse_row();
            }
        }
        return {values_.elements(), empty_rows_};
    }

private:
    /// Passes a remark, a blank line or a row of bare separators.
    bool skip_other_line() {
        const char separator = dialect_.separator;
        if (*at_ == '#' && is_remark({at_, end_}, separator)) {
            at_ = std::find_if(at_, end_, is_line_end);
            return true;
        }
        const char* stop =
            std::find_if(at_, end_, [&](char c) { return c != separator && !is_blank(c); });
        if (stop != end_ && !is_line_end(*stop)) return false;
        const std::size_t cells = separator == blanks ? 1 : std::count(at_, stop, separator) + 1;
        if (empty_rows_ == 0) first_empty_row_ = at_;
        if (cells > 1 && cells >= dialect_.width) ++empty_rows_;
        at_ = stop;
        return true;
    }

    void add_empty_rows() {
        for (; empty_rows_ > 0; --empty_rows_) {
            for (std::size_t column = 0; column < dialect_.width; ++column) {
                if (kept_[column]) add_missing(first_empty_row_);
            }
        }
    }

    void parse_row() {
        const char* row = at_;
        std::size_t column = 0;
        for (bool is_last = false; !is_last; ++column) {
            const bool is_kept = column < dialect_.width && kept_[column];
            if (is_kept && is_plain_ && parse_plain(is_last)) continue;
            const Cell cell = scan_cell(at_, end_, dialect_.separator);
            if (cell.is_unclosed)
                misread(cell.text.data(), ErrorCode::bad_request, "this quote is never closed");
            if (column >= dialect_.width && !cell.text.empty()) refuse_width(row);
            if (is_kept) add_cell(cell.text, column);
            at_ = cell.next;
            is_last = cell.is_last;
        }
        if (column < dialect_.width) refuse_width(row);
    }

    /// Nearly every cell is a number as C writes it.
    bool parse_plain(bool& is_last) {
        const char* start =
            at_ != end_ && is_blank(*at_) ? skip_padding(at_, end_, dialect_.separator) : at_;
        const char* stop = start != end_ ? values_.parse(start, end_) : nullptr;
        if (stop == nullptr) return false;
        if (stop != end_ && *stop == dialect_.separator && *stop != blanks) [[likely]] {
            at_ = stop + 1;
            return true;
        }
        const std::optional<Cell> cell = cell_ending_at({}, stop, end_, dialect_.separator);
        if (!cell) {
            values_.undo();
            return false;
        }
        at_ = cell->next;
        is_last = cell->is_last;
        return true;
    }

    void add_cell(std::string_view cell, std::size_t column) {
        if (cell.empty() || is_missing(cell)) return add_missing(cell.data());
        if (const std::optional<std::string> plain = read_number(cell)) {
            values_.parse_respelled(*plain, cell.data());
            if (is_complex(dtype_)) values_.add(false);
            return;
        }
        const auto parts = complex_parts(cell);
        if (!parts) refuse_text(cell, column);
        if (!is_complex(dtype_)) {
            misread(cell.data(), ErrorCode::type_error, "{} is complex; say dtype=complex128",
                    excerpt(cell));
        }
        values_.parse_respelled(parts->first, cell.data());
        values_.parse_respelled(parts->second, cell.data());
    }

    std::optional<std::string> read_number(std::string_view cell) const {
        if (dialect_.decimal) return plain_number(cell, *dialect_.decimal);
        const char usual = dialect_.separator == ';' ? ',' : '.';
        auto as_usual = plain_number(cell, usual);
        auto otherwise = plain_number(cell, usual == '.' ? ',' : '.');
        if (as_usual && otherwise && *as_usual != *otherwise &&
            cell.find(usual) == std::string_view::npos) {
            misread(cell.data(), ErrorCode::bad_request,
                    "{} could be {} or {}; say decimal=point or decimal=comma", excerpt(cell),
                    *otherwise, *as_usual);
        }
        return as_usual ? as_usual : otherwise;
    }

    void add_missing(const char* at) {
        if (!is_inexact(dtype_)) {
            misread(at, ErrorCode::type_error,
                    "a cell without a value is NaN, which does not fit {}", to_string(dtype_));
        }
        values_.add(std::numeric_limits<double>::quiet_NaN(), {});
        if (is_complex(dtype_)) values_.add(false);
    }

    [[noreturn]] void refuse_width(const char* row) const {
        std::string_view rest(row, end_);
        misread(row, ErrorCode::shape_mismatch,
                "this row has {} cells, but the table has {} columns",
                take_record(rest, dialect_.separator).size(), dialect_.width);
    }

    [[noreturn]] void refuse_text(std::string_view cell, std::size_t column) const {
        if (plain_number(cell, '.') || plain_number(cell, ',')) {
            misread(cell.data(), ErrorCode::bad_request,
                    "{} is not a number where the decimal mark is '{}'; see decimal=",
                    excerpt(cell), dialect_.decimal.value_or('.'));
        }
        const bool is_named = !dialect_.names.empty() && !dialect_.names[column].empty();
        misread(cell.data(), ErrorCode::type_error, "column {} has the text {}; mend it, or {}",
                is_named ? excerpt(dialect_.names[column]) : std::to_string(column), excerpt(cell),
                dialect_.width == 1
                    ? "if there are more columns, say separator="
                    : "choose the columns of numbers with columns=" + other_columns(column));
    }

    /// What to give `columns=` to leave out the text, with runs as ranges.
    std::string other_columns(std::size_t bad) const {
        const auto is_good = [&](std::size_t i) {
            return i < dialect_.width && i != bad && !dialect_.is_text[i];
        };
        std::string list;
        for (std::size_t begin = 0, end = 0; begin < dialect_.width && list.size() < 200;
             begin = end + 1) {
            for (end = begin; is_good(end);) ++end;
            if (end == begin) continue;
            list += fmt::format("{}{}", list.empty() ? "" : ",", begin);
            if (end > begin + 1) list += fmt::format(":{}", end);
        }
        return list;
    }

    const char* at_;
    const char* end_;
    const Dialect& dialect_;
    const std::vector<bool>& kept_;
    DType dtype_;
    bool is_plain_;
    ValueBuffer values_;
    Index empty_rows_ = 0;
    const char* first_empty_row_ = nullptr;
};

}  // namespace

ParsedRows parse_rows(std::string_view text, const Dialect& dialect, const std::vector<bool>& kept,
                      DType dtype) {
    return RowParser(text, dialect, kept, dtype).parse();
}

std::size_t whole_records(std::string_view text, char separator) {
    text = text.substr(0, whole_lines(text));
    const char* end = end_of(text);
    // Only the records with a quote in them need a closer look.
    for (std::size_t done = 0;;) {
        const std::size_t quote = text.find('"', done);
        if (quote == std::string_view::npos) return text.size();
        const std::size_t start = done + whole_lines(text.substr(done, quote - done));
        Cell cell{{}, text.data() + start, false};
        if (is_remark(text.substr(start), separator))
            cell = {{}, std::find_if(cell.next, end, is_line_end), true};
        while (!cell.is_last) cell = scan_cell(cell.next, end, separator);
        if (cell.is_unclosed) return start;
        done = cell.next - text.data();
    }
}

}  // namespace eindb::table

#include "protocol/formats/table/header.h"

#include <algorithm>
#include <set>

#include "protocol/formats/table/first_row.h"
#include "protocol/formats/table/refusals.h"
#include "protocol/formats/table/roles.h"

namespace eindb::table {
namespace {

class StartFinder {
public:
    StartFinder(const TextScanner& text, std::string_view sample, std::span<const Record> records,
                const Dialect& dialect, const DecodeOptions& options)
        : text_(text),
          sample_(sample),
          records_(records),
          dialect_(dialect),
          options_(options),
          roles_(records, dialect) {
        for (; data_ < records.size() && !roles_.is_data(records[data_]); ++data_) {
            if (records[data_].filled() >= dialect.width && roles_.is_names(records[data_]))
                last_names_ = data_;
        }
    }

    TableStart find() const {
        for (const Record& record : records_.first(data_))
            check_quotes_above_data(record.text, dialect_);
        const std::optional<bool> has_header = options_.table.header;
        TableStart start = !has_header   ? guess()
                           : *has_header ? with_stated_header()
                                         : with_stated_data();
        if (options_.table.units) skip_units(start, *options_.table.units);
        return start;
    }

private:
    TableStart guess() const {
        const std::size_t first = after_titles(last_section());
        if (first == records_.size()) return without_header(0);
        if (first < data_) {
            if (!roles_.is_names(records_[first]) && !has_chosen_name(records_[first]))
                refuse_first(first, "could be names or data");
            check_single_name(records_[first]);
            return under_header(first);
        }
        if (has_numbered_header(records_.subspan(first))) return under_header(first);
        check_no_later_header();
        for (std::size_t i = 0; i < first; ++i) check_title(i, first);

        TableStart start = without_header(first);
        const std::optional<Record> names = names_in_comment(first_row(first));
        const std::optional<HeaderSign> sign = sign_at(first);
        if (sign && sign->is_strong && (!names || dialect_.is_text[0]))
            refuse_first(first, sign->words);
        // Words split by blanks are too often a sentence.
        if (names && (is_stored_header(*names) ||
                      (dialect_.notation.separator != blanks && dialect_.width > 1))) {
            return {names, start.rows, end_of(names->text)};
        }
        check_decimal_column(first);
        if (sign && !names) {
            start.warnings.push_back(fmt::format(
                "line {} was read as a row, though it {}; say header=true if it names the columns, "
                "or header=false if it is data",
                lines_above(first) + 1, sign->words));
        }
        return start;
    }

    TableStart with_stated_header() const {
        const std::size_t first = after_titles(0);
        if (first == records_.size()) return without_header(0);
        if (roles_.is_names(records_[first])) return under_header(first);
        const std::optional<HeaderSign> sign = sign_at(first);
        const bool is_like_data = roles_.is_data(records_[first]) && !(sign && sign->is_strong);
        const std::size_t top = first_row(first);
        const std::optional<Record> comment = comment_above(top, dialect_.notation.separator);
        const bool is_under_names = comment && has_header_width(*comment);
        if (is_like_data && is_under_names)
            return {comment, records_.subspan(top), end_of(comment->text)};

        const std::string doubt = fmt::format(
            "the header could be this row or the line above it; say skip={} to start here, and "
            "also header=false if this row is data",
            lines_above(first));
        if (is_like_data && comment &&
            (has_computed_value(records_[first]) || (!sign && !comment_splits(top).empty())))
            misread(records_[first].text.data(), ErrorCode::bad_request, "{}", doubt);
        TableStart start = under_header(first);
        if (is_under_names || (is_like_data && (comment || follows_closely(first))))
            start.warnings.push_back(fmt::format("line {}: {}", lines_above(first) + 1, doubt));
        return start;
    }

    TableStart with_stated_data() const {
        std::size_t first = 0;
        while (first < data_ && roles_.is_title(records_[first]) &&
               !could_be_row(records_[first])) {
            ++first;
        }
        return without_header(first < records_.size() ? first : 0);
    }

    /// Rows of bare separators are padding under a title, and otherwise rows of NaN.
    std::size_t first_row(std::size_t first) const {
        const auto is_bare = [](const Record& record) { return record.filled() == 0; };
        // The only way to write a gap in a single column is "".
        while (dialect_.width == 1 && first > 0 && records_[first - 1].text.starts_with("\"\"") &&
               is_bare(records_[first - 1]))
            --first;
        return std::ranges::all_of(records_.first(first), is_bare) ? 0 : first;
    }

    TableStart without_header(std::size_t first) const {
        first = first_row(first);
        return {std::nullopt, records_.subspan(first),
                first == 0 ? sample_.data() : end_of(records_[first - 1].text)};
    }

    TableStart under_header(std::size_t header) const {
        check_quotes_above_data(records_[header].text, dialect_);
        std::size_t first = header + 1;
        std::vector<std::string> warnings;
        for (; !options_.table.units && first < data_ && data_ < records_.size(); ++first) {
            const Record& record = records_[first];
            const bool is_note = is_rule(record) || (roles_.is_title(record) &&
                                                     record.filled() > 0 && !could_be_row(record));
            // By column, any full row can be data.
            if (dialect_.reading == Reading::columns && record.cells.size() >= dialect_.width &&
                !is_rule(record) && !(roles_.is_units(record) && precedes_data(first)))
                break;
            if (!is_note && !roles_.could_be_units(record)) {
                const bool is_all_signs = record.count(CellKind::placeholder) == dialect_.width;
                if (!roles_.is_names(record) && !is_all_signs) break;
                refuse_second_header(record, dialect_, lines_above(first), first - header);
            }
            if (warnings.empty() && !roles_.is_units(record)) {
                warnings.push_back(
                    fmt::format("line {}, under the header, was skipped; say units=0 if it is data",
                                lines_above(first) + 1));
            }
        }
        return {records_[header], records_.subspan(first), end_of(records_[first - 1].text),
                warnings};
    }

    /// Notes of any width may stand above a table, if a gap sets them off from its header, and
    /// that could not be a row under one of them.
    std::size_t last_section() const {
        if (data_ == records_.size()) return 0;
        std::size_t start = data_;
        while (!follows_gap(start)) --start;
        const auto could_be_header = [&](const Record& record) {
            return dialect_.width > 1 && record.cells.size() >= dialect_.width &&
                   roles_.is_names(record) && std::ranges::none_of(record.cells, has_space);
        };
        const bool is_section = start < data_ && roles_.is_names(records_[start]) &&
                                (has_plain_words(start) ||
                                 std::ranges::none_of(records_.first(start), could_be_header));
        return is_section ? start : 0;
    }

    std::size_t after_titles(std::size_t first) const {
        while (first < data_ && (roles_.is_title(records_[first]) || is_above_header(first)))
            ++first;
        return first;
    }

    /// A short line of words is R's header, and one with gaps has unnamed columns, unless a full
    /// line of names follows. Then they are a title, and the names of groups of columns.
    bool is_above_header(std::size_t i) const {
        const Record& record = records_[i];
        if (record.cells.size() < dialect_.width)
            return i < last_names_ && !record.cells[0].is_quoted;
        if (i + 1 != last_names_ || record.has_values()) return false;
        // Split by blanks, a title has as many words as there are columns by mere chance.
        return record.count(CellKind::empty) > 1 ||
               (dialect_.notation.separator == blanks && has_plain_words(last_names_));
    }

    /// Whether the record is neither a row nor known units, and so likely to be names.
    bool has_plain_words(std::size_t i) const {
        return roles_.could_be_units(records_[i]) && !roles_.is_units(records_[i]);
    }

    /// NumPy's savetxt puts the header in a comment, on the line above the data.
    std::optional<Record> comment_above(std::size_t i, char separator) const {
        const char* start = i == 0 ? sample_.data() : end_of(records_[i - 1].text);
        std::string_view above(start, records_[i].text.data());
        while (!above.empty() && (is_line_end(above.back()) || is_blank(above.back())))
            above.remove_suffix(1);
        std::string_view rest(above.data() + whole_lines(above), records_[i].text.data());
        const std::string_view line = take_line(rest);
        if (above.empty() || !is_comment(line, dialect_.notation)) return std::nullopt;
        std::string_view words = line.substr(line.find(*dialect_.notation.comment) + 1);
        Notation notation = dialect_.notation;
        notation.separator = separator;
        Record comment = Record::take(words, notation);
        comment.text = {line.data(), rest.data()};
        return comment;
    }

    /// The ways in which that comment has a cell for each column; savetxt leaves its separator to
    /// the caller.
    std::vector<Record> comment_splits(std::size_t i) const {
        std::vector<Record> splits;
        for (const char separator : {dialect_.notation.separator, blanks, ','}) {
            const std::optional<Record> comment = comment_above(i, separator);
            if (comment && has_header_width(*comment)) splits.push_back(*comment);
        }
        return splits;
    }

    std::optional<Record> names_in_comment(std::size_t i) const {
        for (const Record& comment : comment_splits(i)) {
            if (is_stored_header(comment)) return comment;
        }
        std::optional<Record> comment = comment_above(i, dialect_.notation.separator);
        if (comment && has_header_width(*comment) && roles_.is_names(*comment)) return comment;
        return std::nullopt;
    }

    /// Whether it has only names of the table that is written to, in whatever order.
    bool is_stored_header(const Record& comment) const {
        std::set<std::string> names;
        for (const std::string& name : options_.target_columns) names.insert(lower_case(name));
        return std::ranges::all_of(
            comment.cells, [&](const Cell& cell) { return names.contains(lower_case(cell.text)); });
    }

    bool has_header_width(const Record& comment) const {
        const bool is_padded = comment.cells.size() > 1 && comment.cells[1].text.empty();
        const bool is_sentence = comment.cells.size() == 1 && has_space(comment.cells[0]);
        return comment.cells.size() == dialect_.width && comment.filled() > 0 && !is_padded &&
               !is_sentence;
    }

    bool has_chosen_name(const Record& record) const {
        if (!options_.table.columns) return false;
        const std::string name = split_list(*options_.table.columns).front();
        return kind_of(name, dialect_.notation) == CellKind::text &&
               std::ranges::count(record.cells, name, &Cell::text) > 0;
    }

    /// Where columns are chosen, the first may hold labels though those below look like numbers.
    bool could_be_row(const Record& title) const {
        return roles_.could_be_row(title) || (options_.table.columns && title.filled() > 0 &&
                                              title.cells.size() == dialect_.width);
    }

    /// With no header under it, a title must be beyond doubt.
    void check_title(std::size_t i, std::size_t first) const {
        const Record& title = records_[i];
        const bool is_set_off = follows_gap(first) && title.kinds[0] == CellKind::text &&
                                title.cells.size() != dialect_.width;
        if (could_be_row(title) && !is_set_off) {
            misread(title.text.data(), ErrorCode::bad_request,
                    "this line could be a title or a row; say skip={} to start at the first full "
                    "row, or header=false if it is data",
                    lines_above(first));
        }
        if (i + 1 == first && follows_closely(first) && title.filled() > dialect_.width &&
            dialect_.width > 1 && dialect_.notation.separator != blanks) {
            misread(title.text.data(), ErrorCode::shape_mismatch,
                    "this line has {} cells, but the rows below it have {}; say skip={} to pass it",
                    title.cells.size(), dialect_.width, lines_above(first));
        }
    }

    /// Notes such as "Rows,2" look like data, until a gap and a header follow them.
    void check_no_later_header() const {
        for (std::size_t i = data_ + 1; i + 1 < records_.size(); ++i) {
            if (follows_gap(i) && roles_.is_names(records_[i]) && roles_.is_data(records_[i + 1])) {
                misread(records_[i].text.data(), ErrorCode::type_error,
                        "this looks like a header, but there are numbers above it; say skip={} if "
                        "the table starts here",
                        lines_above(i));
            }
        }
    }

    void check_decimal_column(std::size_t first) const {
        if (dialect_.notation.separator != ',' || dialect_.width != 2 || options_.table.separator)
            return;
        const bool is_under_one_name =
            follows_closely(first) && records_[first - 1].cells.size() == 1;
        if (!could_be_one_column(records_.subspan(first), is_under_one_name)) return;
        misread(records_[first].text.data(), ErrorCode::bad_request,
                "this could be two columns or one with decimal commas; say {} for two, or "
                "separator=semicolon for one",
                is_under_one_name ? fmt::format("skip={}", lines_above(first)) : "separator=comma");
    }

    /// In a TSV file, "a,b" above "1,2" is as likely two columns as one with a decimal comma.
    void check_single_name(const Record& header) const {
        const std::string_view name = header.cells[0].text;
        if (dialect_.width > 1 || header.cells[0].is_quoted || options_.table.separator ||
            dialect_.decimal || data_ == records_.size() ||
            name.find(',') == std::string_view::npos ||
            records_[data_].text.find(',') == std::string_view::npos)
            return;
        misread(name.data(), ErrorCode::bad_request,
                "this could be several columns or one with decimal commas; say separator=comma for "
                "several, or decimal=comma for one");
    }

    [[noreturn]] void refuse_first(std::size_t i, std::string_view why) const {
        std::string_view text = records_[i].text;
        misread(records_[i].text.data(), ErrorCode::bad_request,
                "the first row, {}, {}; say header=true if it names the columns, header=false if "
                "it is data, or skip={} to pass it{}",
                excerpt(take_line(text)), why, lines_above(i) + 1,
                comment_advice(records_[i].text, dialect_.notation));
    }

    std::optional<HeaderSign> sign_at(std::size_t first) const {
        return sign_of_header(records_.subspan(first), dialect_, options_);
    }

    /// Whether there is a record on the line above this one.
    bool follows_closely(std::size_t i) const {
        return i > 0 && end_of(records_[i - 1].text) == records_[i].text.data();
    }
    bool follows_gap(std::size_t i) const {
        return !follows_closely(i) || records_[i - 1].filled() == 0;
    }
    Index lines_above(std::size_t i) const { return text_.line_at(records_[i].text.data()) - 1; }

    bool precedes_data(std::size_t i) const {
        return std::ranges::all_of(
            records_.subspan(i + 1, data_ - i - 1), [&](const Record& record) {
                return is_rule(record) || record.filled() == 0 || roles_.is_units(record);
            });
    }

    static bool has_space(const Cell& cell) {
        return cell.text.find(' ') != std::string_view::npos;
    }

    const TextScanner& text_;
    std::string_view sample_;
    std::span<const Record> records_;
    const Dialect& dialect_;
    const DecodeOptions& options_;
    RecordRoles roles_;
    /// The first record that is nothing but data; past the last, if there is none.
    std::size_t data_ = 0;
    /// The last record above that with a name for every column; 0 if there is none.
    std::size_t last_names_ = 0;
};

}  // namespace

void skip_units(TableStart& start, Index count) {
    if (count == 0) return;
    if (!start.header || count < 0 || count > std::ssize(start.rows)) {
        fail(ErrorCode::bad_request, "units is {}, but {}", count,
             start.header ? "there are not that many rows just under the header"
                          : "no header was found; say header=true if there is one");
    }
    start.body = end_of(start.rows[count - 1].text);
    start.rows = start.rows.subspan(count);
}

TableStart find_start(const TextScanner& text, std::string_view sample,
                      std::span<const Record> records, const Dialect& dialect,
                      const DecodeOptions& options) {
    return StartFinder(text, sample, records, dialect, options).find();
}

}  // namespace eindb::table

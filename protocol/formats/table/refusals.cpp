#include "protocol/formats/table/refusals.h"

#include <algorithm>

#include "core/base/utf8.h"
#include "protocol/formats/table/dates.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

// A URL would end at a "#" that is typed as it is.
std::string comment_setting(char mark) {
    return mark == '#' ? "comment=# (comment=%23 in a URL)" : fmt::format("comment={}", mark);
}
std::string missing_setting(const std::string& list) {
    return "missing=" + list + (list.find('#') == std::string::npos ? "" : " (# is %23 in a URL)");
}

/// What to give `missing=` to admit `cell` as well; empty unless it could stand for a gap.
std::string missing_list(std::string_view cell, const Notation& notation) {
    constexpr std::size_t longest = 20;
    const bool is_plain = is_utf8(cell) && std::ranges::none_of(cell, [](unsigned char c) {
                              return c < ' ' || c == '"';
                          });
    if (!is_plain || cell.size() > longest || (has_digit(cell) && !is_spreadsheet_error(cell)))
        return "";
    // Other scripts have digits of their own.
    if (character_count(cell) != cell.size() && kind_of(cell, notation) != CellKind::placeholder)
        return "";
    std::string list;
    const auto add = [&](std::string_view item) {
        const char* quote = item.find_first_of(", ") == std::string_view::npos ? "" : "\"";
        list += fmt::format("{0}{1}{2}{1}", list.empty() ? "" : ",", quote, item);
    };
    std::ranges::for_each(notation.missing, add);
    add(cell);
    return list;
}

/// No parameter passes a line of totals or a second header, and dropping a column would hide it.
void refuse_stray_line(std::string_view cell, std::size_t column, std::string_view row,
                       const Dialect& dialect) {
    if (dialect.is_text[column]) return;
    const auto refuse_if = [&](bool is_so, std::string_view what) {
        if (!is_so) return;
        misread(cell.data(), ErrorCode::type_error,
                "{} looks like {} among the rows; remove that line, or make it a comment",
                excerpt(cell), what);
    };
    refuse_if(!dialect.names.empty() && dialect.names[column] == cell, "a second header");
    refuse_if(is_total_label(cell), "a line of totals");
    refuse_if(cell.starts_with("```"), "a Markdown fence");
    refuse_if(column == 0 && dialect.width > 1 && cell.find(' ') != std::string_view::npos &&
                  Record::take(row, dialect.notation).filled() == 1,
              "a note");
}

std::string advice_for_text(std::string_view cell, std::size_t column, const Dialect& dialect,
                            const ColumnChoice& choice) {
    std::vector<std::size_t> others = choice.columns();
    std::erase_if(others, [&](std::size_t i) { return i == column || dialect.is_text[i]; });
    constexpr std::size_t longest_list = 1000;
    std::string list = "columns=" + column_list(others, dialect);
    if (list.size() > longest_list) list = "the parameter columns";

    const bool is_placeholder = kind_of(cell, dialect.notation) == CellKind::placeholder;
    const std::string missing = dialect.is_text[column] ? "" : missing_list(cell, dialect.notation);
    if (!missing.empty()) {
        return fmt::format(
            "if it marks a missing value, say {}{}", missing_setting(missing),
            is_placeholder || others.empty() ? "" : " or else leave the column out with " + list);
    }
    if (!others.empty()) {
        return fmt::format("{}, or choose the columns of numbers with {}",
                           is_decorated_number(cell) ? "write it as a plain number" : "mend it",
                           list);
    }

    if (const std::size_t at = cell.find_first_of(",;|\t~");
        dialect.width == 1 && at != std::string_view::npos &&
        cell[at] != dialect.notation.separator && !is_decorated_number(cell)) {
        return fmt::format("if it is several cells, say separator={}",
                           cell[at] == ','    ? "comma"
                           : cell[at] == ';'  ? "semicolon"
                           : cell[at] == '\t' ? "tab"
                                              : cell.substr(at, 1));
    }
    if (!has_digit(cell) && choice.width() > 1 && choice.width() == std::ssize(dialect.is_text))
        return "this matrix holds numbers, and the table has none that columns= could "
               "choose";
    return "no chosen column holds only plain numbers, so save them without currency signs, "
           "percent signs or units";
}

/// How many of the lines of `text` would be rows if nothing were quoted.
Index rows_without_quotes(std::string_view text, const Dialect& dialect) {
    Notation notation = dialect.notation;
    notation.quote.reset();
    Index count = 0;
    while (!text.empty()) {
        const Record line = Record::take(text, notation);
        // Any line fits a table of text.
        const bool is_row = dialect.reading == Reading::numbers
                                ? line.has_values() || line.fits(dialect.is_text)
                                : line.has_values() && line.fits(dialect.is_text);
        count += is_row && line.cells.size() >= dialect.width ? 1 : 0;
    }
    return count;
}

[[noreturn]] void refuse_quote(std::string_view record, char quote) {
    misread(record.data() + record.find(quote), ErrorCode::bad_request,
            "a quote here joins lines that look like rows into one cell; say quote=none if it is "
            "an ordinary character, or quote={} if the cell is meant",
            quote);
}

}  // namespace

void refuse_text(std::string_view cell, std::size_t column, std::string_view row,
                 const Dialect& dialect, const ColumnChoice& choice) {
    if (plain_number(cell, '.') || plain_number(cell, ',')) {
        misread(cell.data(), ErrorCode::bad_request,
                "{} is not a number where the decimal mark is a {}; write all the numbers alike, "
                "and name their mark with the parameter decimal",
                excerpt(cell), dialect.decimal == ',' ? "comma" : "point");
    }
    refuse_stray_line(cell, column, row, dialect);
    const bool is_named = !dialect.names.empty() && !dialect.names[column].empty();
    const bool suits_import = dialect.is_text[column] || reads_as_date(cell);
    misread(cell.data(), ErrorCode::type_error, "column {} has the text {}{}; {}{}",
            is_named ? excerpt(dialect.names[column]) : std::to_string(column), excerpt(cell),
            suits_import ? " (/v1/import keeps dates and text, as one vector for each column)" : "",
            advice_for_text(cell, column, dialect, choice),
            dialect.is_text[column] ? "" : comment_advice(cell, dialect.notation));
}

std::string comment_advice(std::string_view line, const Notation& notation) {
    std::string_view rest = line;
    line = take_line(rest);
    if (notation.is_comment_stated || !notation.comment || is_spreadsheet_error(line) ||
        line.find(*notation.comment) == std::string_view::npos)
        return "";
    return fmt::format("; if {} starts a comment, say {}", *notation.comment,
                       comment_setting(*notation.comment));
}

void refuse_second_header(const Record& record, const Dialect& dialect, Index lines_above_it,
                          std::size_t rows_under_header) {
    std::size_t column = 0;
    while (column + 1 < std::min(record.cells.size(), dialect.width) &&
           (record.kinds[column] != CellKind::text || dialect.is_text[column])) {
        ++column;
    }
    const std::string_view cell = record.cells[column].text;
    const std::string missing = missing_list(cell, dialect.notation);
    misread(cell.data(), ErrorCode::type_error,
            "the row under the header has the text {}; say {}units={} to pass it, or skip={} if it "
            "names the columns",
            excerpt(cell),
            missing.empty()
                ? ""
                : fmt::format("{} if it marks a missing value, ", missing_setting(missing)),
            rows_under_header, lines_above_it);
}

void check_quotes(std::string_view record, const Dialect& dialect) {
    if (!dialect.notation.is_quote_stated && rows_without_quotes(record, dialect) > 1)
        refuse_quote(record, *dialect.notation.quote);
}

void check_quotes_above_data(std::string_view record, const Dialect& dialect) {
    std::string_view rest = record;
    take_line(rest);
    if (!dialect.notation.is_quote_stated && rows_without_quotes(rest, dialect) > 0)
        refuse_quote(record, *dialect.notation.quote);
}

void check_comment(std::string_view line, const Dialect& dialect, const ColumnChoice& choice) {
    const bool is_one_text = dialect.reading != Reading::numbers && dialect.is_text[0] &&
                             line.size() > 1 && !is_blank(line[1]);
    if (dialect.notation.is_comment_stated || (dialect.width < 2 && !is_one_text)) return;
    const char* start = line.data();
    Record record = Record::take(line, dialect.notation);
    // Whatever the first cell is, the others decide.
    record.kinds[0] = CellKind::empty;
    // A row may fill a last column that the others left empty.
    if (record.cells.size() > dialect.width && dialect.notation.separator != blanks)
        std::replace(record.kinds.begin() + static_cast<Index>(dialect.width), record.kinds.end(),
                     CellKind::number, CellKind::empty);
    if (!record.fits(dialect.is_text)) return;
    // A row that has been commented out.
    if (is_date(record.cells[0].text) && is_blank(record.cells[0].text[1])) return;
    const bool starts_with_label = dialect.is_text[0] || !choice.contains(0);
    const bool starts_with_gap = record.has_values() && dialect.notation.separator != blanks &&
                                 record.cells[0].text.find(' ') == std::string_view::npos;
    if (!starts_with_label && !starts_with_gap) return;
    misread(start, ErrorCode::bad_request,
            "this line could be a row or a comment; say comment=none if it is a row, or {} to pass "
            "all such lines",
            comment_setting(*dialect.notation.comment));
}

}  // namespace eindb::table

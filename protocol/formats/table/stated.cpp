#include "protocol/formats/table/stated.h"

#include <cctype>

#include "core/base/error.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/table/cells.h"
#include "protocol/formats/table/spelling.h"

namespace eindb::table {
namespace {

char stated_decimal(std::string_view name) {
    if (name == "." || name == "point") return '.';
    if (name == "," || name == "comma") return ',';
    fail(ErrorCode::bad_request, "decimal must be point or comma, not {}", excerpt(name));
}

std::optional<char> stated_mark(std::string_view parameter, std::string_view name) {
    if (name == "none") return std::nullopt;
    if (name.size() != 1 || std::isgraph(static_cast<unsigned char>(name[0])) == 0 ||
        name.find_first_of("0123456789.+-") == 0) {
        fail(ErrorCode::bad_request,
             "{} must be none or one character that starts no number, not {}", parameter,
             excerpt(name));
    }
    return name[0];
}

}  // namespace

char stated_separator(std::string_view name) {
    if (name == "comma") return ',';
    if (name == "semicolon") return ';';
    if (name == "tab" || name == "\\t") return '\t';
    if (name == "space") return blanks;
    if (name.size() != 1 || name.find_first_of("0123456789.+-eE\"\r\n") == 0) {
        fail(
            ErrorCode::bad_request,
            "separator must be comma, semicolon, tab, space or one mark that no number has, not {}",
            excerpt(name));
    }
    return name[0];
}

Dialect stated_dialect(const TableOptions& options) {
    Dialect dialect;
    if (options.decimal) dialect.decimal = stated_decimal(*options.decimal);

    Notation& notation = dialect.notation;
    if (options.separator) notation.separator = stated_separator(*options.separator);
    if (notation.separator == notation.comment) notation.comment.reset();
    if (options.quote) notation.quote = stated_mark("quote", *options.quote);
    if (options.comment) notation.comment = stated_mark("comment", *options.comment);
    notation.is_quote_stated = options.quote.has_value();
    notation.is_comment_stated = options.comment.has_value();

    if (options.missing) notation.missing = split_list(*options.missing);
    for (const std::string& spelling : notation.missing) {
        if (const auto number = c_number(spelling)) notation.missing_numbers.push_back(*number);
    }
    return dialect;
}

void check_distinct_marks(const Notation& notation) {
    const bool is_stated = notation.is_quote_stated || notation.is_comment_stated;
    if (is_stated &&
        (notation.quote == notation.separator || notation.comment == notation.separator ||
         (notation.quote && notation.quote == notation.comment))) {
        fail(ErrorCode::bad_request,
             "the separator, the quote and the comment character must all differ");
    }
}

}  // namespace eindb::table

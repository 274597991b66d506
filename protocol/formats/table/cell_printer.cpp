#include "protocol/formats/table/cell_printer.h"

#include <algorithm>

#include "core/base/strings.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/table/guards.h"
#include "protocol/formats/table/spelling.h"
#include "protocol/formats/table/survey.h"

namespace eindb::table {
namespace {

std::size_t longest_text_cell(std::size_t bytes) { return 2 * bytes + 3; }

/// In quotes if any reader, whatever separator it guesses, could take it for more than one cell.
char* put_text(char* out, std::string_view text, bool with_guard) {
    const bool opens_other_syntax =
        text.starts_with('[') || text.starts_with('{') || lower_case(text.substr(0, 4)) == "sep=";
    const bool is_quoted = text.empty() || opens_other_syntax || trim_spaces(text) != text ||
                           text.find_first_of(",;|\t \"\r\n#") != std::string_view::npos;
    if (is_quoted) *out++ = '"';
    if (with_guard) *out++ = '\'';
    for (const char c : text) out = std::fill_n(out, c == '"' ? 2 : 1, c);
    if (is_quoted) *out++ = '"';
    return out;
}

/// As Python prints it, which NumPy and pandas both read.
char* put_complex(char* out, const std::byte* element, std::size_t width,
                  const PlainNumber& number) {
    out = number(put(out, "("), element);
    char* end = number(put(out, "+"), element + width / 2);
    if (out[1] == '-') end = std::copy(out + 1, end, out);
    return put(end, "j)");
}

/// Whether this one cell makes an import take its column for text.
bool shows_text(std::string_view text) {
    const ValueKind kind = value_kind(trim_spaces(text), {});
    return kind == ValueKind::text || kind == ValueKind::code;
}

}  // namespace

CellPrinter::CellPrinter(const DensePtr& tensor, Typing typing)
    : dtype_(tensor->dtype()),
      is_real_(is_numeric(dtype_) && !is_complex(dtype_) &&
               (dtype_ != DType::boolean || typing == Typing::stated)) {
    if (is_numeric(dtype_)) number_.emplace(dtype_);
    if (!is_string(dtype_) || typing == Typing::stated) return;
    guards_values_ = true;
    for_each_string(tensor, [&](std::string_view text) {
        guards_values_ = !shows_text(text);
        return guards_values_;
    });
}

std::size_t CellPrinter::max_length() const {
    if (is_string(dtype_)) return longest_text_cell(item_size(dtype_)) + 1;
    if (is_time(dtype_)) return max_time_length + 1;
    return is_complex(dtype_) ? 2 * max_number_length + 5 : max_number_length + 1;
}

char* CellPrinter::put_other(char* out, const std::byte* element) const {
    if (dtype_ == DType::boolean) return put(out, *element != std::byte{0} ? "True" : "False");
    if (is_complex(dtype_)) return put_complex(out, element, item_size(dtype_), *number_);
    if (is_time(dtype_)) return put_time(out, element, dtype_);
    const std::string_view text = string_at(element, dtype_);
    const bool with_guard =
        is_formula(text) || is_guarded(text) || (guards_values_ && !trim_spaces(text).empty());
    return put_text(out, text, with_guard);
}

std::string header_row(const std::vector<std::string>& names, char separator, Typing typing) {
    std::string row;
    for (const std::string& name : names) {
        const bool with_guard = needs_guard(name) || is_guarded(name) ||
                                (typing == Typing::shown && reads_as_date(trim_spaces(name)));
        std::string cell(longest_text_cell(name.size()), '\0');
        row.append(cell.data(), put_text(cell.data(), name, with_guard));
        row += &name == &names.back() ? '\n' : separator;
    }
    return row;
}

}  // namespace eindb::table

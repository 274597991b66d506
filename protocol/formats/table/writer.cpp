#include <algorithm>

#include "core/plan/plan.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/table/spelling.h"
#include "protocol/formats/text/encoder.h"
#include "protocol/formats/text/scanner.h"

namespace eindb {
namespace {

/// Whether `name`, after any apostrophes, could be read as something other than text.
bool needs_guard(std::string_view name) {
    name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
    const std::size_t first = name.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos) return false;
    const table::CellKind kind = table::kind_of(trim_blanks(name), {});
    return name.find_first_of("=+-@", first) == first || name.find_first_of("\t\r\n") == 0 ||
           kind == table::CellKind::number || kind == table::CellKind::missing;
}

std::string header_cell(const std::string& name) {
    std::string cell = needs_guard(name) ? '\'' + name : name;
    const bool opens_other_syntax =
        cell.starts_with('[') || cell.starts_with('{') || lower_case(cell).starts_with("sep=");
    if (!cell.empty() && cell.find_first_of(",;|\t \"\r\n#") == std::string::npos &&
        !opens_other_syntax)
        return cell;
    std::string quoted = "\"";
    for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

/// As Python prints it, which NumPy and pandas both read.
char* put_complex(char* out, const std::byte* element, std::size_t width,
                  const PlainNumber& number) {
    out = number(put(out, "("), element);
    char* end = number(put(out, "+"), element + width / 2);
    if (out[1] == '-') end = std::copy(out + 1, end, out);
    return put(end, "j)");
}

StreamPtr write_table(const Value& value, const EncodeOptions& options, char separator) {
    const Expr x = as_matrix(value.to_tensor(), separator == ',' ? "csv" : "tsv");
    const Index columns = x.shape()[1];
    std::string header;
    // A row of blank names would read back as a row of NaN.
    const auto is_named = [](const std::string& name) { return !trim_blanks(name).empty(); };
    if (std::ssize(options.columns) == columns && std::ranges::any_of(options.columns, is_named)) {
        for (const std::string& name : options.columns) header += header_cell(name) + separator;
        header.back() = '\n';
    }

    const PlainNumber number(x.dtype());
    const bool has_pairs = is_complex(x.dtype());
    const std::size_t width = item_size(x.dtype());
    const auto print = [=](char*& end, const Items& items) {
        char* out = end;
        const std::byte* element = items.value(0);
        Index column = items.first % columns;
        for (Index left = items.count(); left > 0; --left, element += width) {
            out = has_pairs ? put_complex(out, element, width, number) : number(out, element);
            if (++column == columns) column = 0;
            *out++ = column == 0 ? '\n' : separator;
        }
        end = out;
        return items.count();
    };
    const std::size_t longest = has_pairs ? 2 * max_number_length + 5 : max_number_length + 1;
    return with_prefix(header, std::make_unique<TextEncoder>(dense_view(plan(x)), longest, print));
}

}  // namespace

std::string unguarded_name(std::string name) {
    if (name.starts_with('\'') && needs_guard(name)) name.erase(0, 1);
    return name;
}

StreamPtr write_csv(const Value& value, const EncodeOptions& options) {
    return write_table(value, options, ',');
}

StreamPtr write_tsv(const Value& value, const EncodeOptions& options) {
    return write_table(value, options, '\t');
}

}  // namespace eindb

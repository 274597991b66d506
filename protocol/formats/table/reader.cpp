#include <algorithm>
#include <charconv>
#include <limits>

#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/table/cells.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/table/rows.h"

namespace eindb {
namespace table {
namespace {

constexpr std::string_view csv_separators = ",|;\t";
constexpr std::string_view tsv_separators = "\t;";

using ColumnNumbers = std::vector<std::size_t>;

std::optional<std::size_t> column_number(std::string_view text, std::size_t fallback) {
    const auto [stop, error] = std::from_chars(text.data(), end_of(text), fallback);
    return text.empty() || (error == std::errc() && stop == end_of(text)) ? std::optional(fallback)
                                                                          : std::nullopt;
}

/// Adds what one item of `columns=` means: a name, a number, or a range such as "2:" or "0:3".
void add_columns(const std::string& item, const Dialect& dialect, ColumnNumbers& columns) {
    const auto& names = dialect.names;
    auto named = std::ranges::find(names, item);
    if (named == names.end()) named = std::ranges::find(names, lower_case(item), lower_case);
    if (named != names.end()) return columns.push_back(named - names.begin());

    const std::size_t colon = item.find(':');
    const auto begin = column_number(item.substr(0, colon), 0);
    const auto end = colon == std::string::npos
                         ? begin.value_or(0) + 1
                         : column_number(item.substr(colon + 1), dialect.width);
    if (item.empty() || !begin || !end || *begin >= *end || *end > dialect.width) {
        std::string listed;
        for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 20); ++i)
            listed += ", " + excerpt(names[i]);
        fail(ErrorCode::bad_request, "columns= asks for {}, but the table has columns 0 to {}{}",
             excerpt(item), dialect.width - 1, listed);
    }
    for (std::size_t column = *begin; column < *end; ++column) columns.push_back(column);
}

/// The columns of the result, and how to pick them from a row.
class ColumnChoice {
public:
    ColumnChoice(const Dialect& dialect, const std::optional<std::string>& list)
        : kept_(dialect.width) {
        std::string_view items = list ? std::string_view(*list) : ":";
        for (const Cell& item : take_record(items, ',')) {
            const std::size_t before = columns_.size();
            add_columns(cell_name(item), list ? dialect : Dialect{.width = dialect.width},
                        columns_);
            for (std::size_t i = before; i < columns_.size(); ++i) {
                if (kept_[columns_[i]])
                    fail(ErrorCode::bad_request, "columns= names column {} twice", columns_[i]);
                kept_[columns_[i]] = true;
            }
        }
        in_file_order_ = columns_;
        std::ranges::sort(in_file_order_);
    }

    const ColumnNumbers& columns() const { return columns_; }
    const std::vector<bool>& kept() const { return kept_; }
    Index width() const { return std::ssize(columns_); }

    /// Takes flat rows of the kept columns, and puts those in the order that was asked for.
    Array arrange(const Array& flat) const {
        if (columns_ == in_file_order_ || flat.size() == 0) return flat;
        const Index rows = flat.size() / width();
        Array arranged = Array::allocate(flat.dtype(), flat.shape());
        for (Index to = 0; to < width(); ++to) {
            const Index from =
                std::ranges::lower_bound(in_file_order_, columns_[to]) - in_file_order_.begin();
            copy_elements(flat.slice({{from, rows, width()}}),
                          arranged.slice({{to, rows, width()}}));
        }
        return arranged;
    }

private:
    ColumnNumbers columns_;
    ColumnNumbers in_file_order_;
    std::vector<bool> kept_;
};

std::optional<std::string> columns_attr(const Dialect& dialect, const ColumnChoice& selection) {
    if (dialect.names.empty()) return std::nullopt;
    std::string attrs = R"({"columns":[)";
    for (const std::size_t column : selection.columns())
        attrs += json_string(dialect.names[column]) + ',';
    attrs.back() = ']';
    return attrs + '}';
}

void write_empty_rows(DenseSink& sink, Index count, DType dtype, Index width) {
    if (count == 0) return;
    if (!is_inexact(dtype)) {
        fail(ErrorCode::type_error, "a row of empty cells is NaN, which does not fit {}",
             to_string(dtype));
    }
    const Scalar nan = Scalar::floating(std::numeric_limits<double>::quiet_NaN()).cast(dtype);
    const Array row = Array::filled(nan, {width}).contiguous();
    for (Index i = 0; i < count; ++i) sink.write(row);
}

Upload read_rows(TextScanner& text, std::string_view separators, const DecodeOptions& options,
                 Stager& stager) {
    const Dialect dialect = read_dialect(text, separators, options);
    const ColumnChoice selection(dialect, options.table.columns);
    const DType dtype = wanted_dtype(options).value_or(DType::float64);
    const Shape shape{0, selection.width()};
    DenseSink sink(dtype, shape, stager_for({dtype, shape}, options, stager));

    Index count = 0;
    Index empty_rows = 0;
    text.parse_pieces([&](std::string_view some) { return whole_records(some, dialect.separator); },
                      [&](std::string_view some) {
                          ParsedRows rows = parse_rows(some, dialect, selection.kept(), dtype);
                          rows.values = selection.arrange(rows.values);
                          return rows;
                      },
                      [&](const ParsedRows& rows) -> const char* {
                          if (rows.values.size() > 0) {
                              count += empty_rows + rows.values.size() / selection.width();
                              write_empty_rows(sink, std::exchange(empty_rows, 0), dtype,
                                               selection.width());
                              sink.write(rows.values);
                          }
                          empty_rows += rows.empty_rows_after;
                          return nullptr;
                      });
    // Spreadsheets leave such rows below a table, while pandas writes them for rows of NaN.
    const std::optional<Shape> expected = implied_shape(options);
    if (expected ? try_element_count(*expected) ==
                       try_element_count({count + empty_rows, selection.width()})
                 : dialect.has_printed_floats) {
        write_empty_rows(sink, empty_rows, dtype, selection.width());
    }
    const bool stays_table = !options.shape || (options.shape->size() == 2 &&
                                                options.shape->back() == selection.width());
    return {sink.finish(), stays_table ? columns_attr(dialect, selection) : std::nullopt};
}

Upload read_table(Input& input, std::string_view separators, const DecodeOptions& options,
                  Stager& stager) {
    TextScanner text(input);
    return text.run([&] { return read_rows(text, separators, options, stager); });
}

}  // namespace
}  // namespace table

bool is_csv(std::string_view head) {
    const std::optional<char> separator = table::recognize_table(head, table::csv_separators);
    return separator && !is_blank(*separator);
}

Upload read_csv(Input& input, const DecodeOptions& options, Stager& stager) {
    return table::read_table(input, table::csv_separators, options, stager);
}

Upload read_tsv(Input& input, const DecodeOptions& options, Stager& stager) {
    return table::read_table(input, table::tsv_separators, options, stager);
}

}  // namespace eindb

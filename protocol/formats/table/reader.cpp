#include <functional>
#include <limits>
#include <utility>

#include "protocol/formats/binary/bundle.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/table/cells.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/table/detection.h"
#include "protocol/formats/table/rows.h"
#include "protocol/formats/table/spelling.h"
#include "protocol/formats/table/vectors.h"

namespace eindb {
namespace table {
namespace {

constexpr std::string_view csv_separators = ",|;\t";
constexpr std::string_view tsv_separators = "\t;";

class TableReader {
public:
    TableReader(TextScanner& text, std::string_view separators, const DecodeOptions& options,
                Reading reading)
        : text_(text),
          options_(options),
          dialect_(read_dialect(text, separators, options, reading, report_)),
          choice_(dialect_, options.table.columns),
          dtype_(wanted_dtype(options).value_or(DType::float64)) {
        if (dialect_.names.empty()) return;
        for (const std::size_t column : choice_.columns())
            report_.names.push_back(dialect_.names[column]);
    }

    Upload read_numbers(Stager& stager) {
        const Shape shape{0, choice_.width()};
        DenseSink sink(dtype_, shape, stager_for({dtype_, shape}, options_, stager));
        read_rows(dtype_, [&](const ParsedRows& rows) {
            if (rows.values.size() > 0) {
                write_empty_rows(sink);
                sink.write(rows.values);
                row_count_ += rows.values.size() / choice_.width();
            }
            note_other_lines(rows);
        });
        if (keeps_last_empty_rows()) write_empty_rows(sink);
        finish_report();
        return {.values = sink.finish(), .attrs = attrs(), .table = report_};
    }

    Upload read_strings_or_times() {
        const ColumnTypes types(options_.table, dialect_);
        TextTable table(1);
        std::vector<std::string_view> in_file(choice_.width());
        read_text_rows([&](std::string_view& packed, Index line) {
            for (std::string_view& cell : in_file) {
                cell = packed;
                unpack_text(packed);
            }
            for (const std::size_t column : choice_.columns())
                table.add_row(in_file[choice_.place_in_file(column)], line);
        });
        return {.values = types.matrix(table, choice_, dtype_), .attrs = attrs(), .table = report_};
    }

    Archive read_columns(Stager& stager) {
        if (choice_.columns().size() > max_members) {
            fail(ErrorCode::too_large,
                 "an import stores at most {} tensors, but the table has {} columns; choose some "
                 "with columns=, or PUT it as one matrix",
                 max_members, choice_.width());
        }
        const ColumnTypes types(options_.table, dialect_);
        TextTable table(choice_.width());
        read_text_rows([&](std::string_view& packed, Index line) { table.add_row(packed, line); });
        if (table.rows() == 0 && options_.table.header != true) {
            fail(ErrorCode::bad_request,
                 "the body is a table of only one line; say header=true to store empty vectors, or "
                 "header=false if the line is data");
        }
        std::vector<NamedTensor> members = types.vectors(table, choice_, report_, stager);
        return {std::move(members), report_};
    }

private:
    void read_rows(DType dtype, const std::function<void(const ParsedRows&)>& use) {
        text_.parse_pieces(
            [&](std::string_view some) { return whole_records(some, dialect_.notation); },
            [&](std::string_view some) { return parse_rows(some, dialect_, choice_, dtype); },
            [&](const ParsedRows& rows) -> const char* {
                use(rows);
                return nullptr;
            });
    }

    /// `take_row` takes the cells of one row off the front of the packed texts.
    void read_text_rows(const std::function<void(std::string_view& packed, Index line)>& take_row) {
        read_rows(DType::float64, [&](const ParsedRows& rows) {
            note_other_lines(rows);
            std::string_view packed = rows.texts;
            for (const char* start : rows.starts) {
                text_.skip_to(start);
                take_row(packed, text_.position().line);
            }
        });
        finish_report();
    }

    void note_other_lines(const ParsedRows& rows) {
        text_.skip_to(rows.text.data());
        note_lines(report_.skipped, rows.skipped);
        note_lines(empty_rows_, rows.empty_rows_after);
        if (rows.last_row == nullptr) return;
        const Cell label = scan_cell(rows.last_row, end_of(rows.text), dialect_.notation);
        totals_.reset();
        if (is_total_label(label.text)) totals_ = text_.line_at(rows.last_row);
    }

    void note_lines(LineList& list, const LineStarts& lines) const {
        const Index count = list.count + lines.count;
        for (const char* start : lines.first) {
            if (list.first.size() < LineList::most_listed) list.add(text_.line_at(start));
        }
        list.count = count;
    }

    /// Spreadsheets leave such rows below a table, while pandas writes them for rows of NaN.
    bool keeps_last_empty_rows() const {
        const auto& expected = options_.shape ? options_.shape : options_.patched_shape;
        const auto fills = [&](Index rows) {
            return expected &&
                   try_element_count(*expected) == try_element_count({rows, choice_.width()});
        };
        return fills(row_count_ + empty_rows_.count) ||
               (!fills(row_count_) && dialect_.has_printed_floats);
    }

    void finish_report() {
        report_.skipped.add(empty_rows_);
        if (totals_) {
            report_.warnings.push_back(fmt::format(
                "line {} of the table looks like totals, and was read as a row", *totals_));
        }
        if (empty_rows_.count == 0) return;
        if (dialect_.reading != Reading::numbers) {
            report_.warnings.push_back(fmt::format(
                "the rows of empty cells, from line {} on, were skipped as padding; write \"\" in "
                "a cell of each if they are rows",
                empty_rows_.first[0]));
        } else if (!options_.shape) {
            report_.warnings.push_back(
                fmt::format("the rows of empty cells from line {} on were skipped as padding; say "
                            "shape={},{} if they are rows of NaN",
                            empty_rows_.first[0], row_count_ + empty_rows_.count, choice_.width()));
        }
    }

    void write_empty_rows(DenseSink& sink) {
        const LineList rows = std::exchange(empty_rows_, {});
        if (rows.count == 0) return;
        if (!is_inexact(dtype_)) {
            fail(ErrorCode::type_error,
                 "line {}: a row of empty cells is NaN, which does not fit {}", rows.first[0],
                 to_string(dtype_));
        }
        const Scalar nan = Scalar::floating(std::numeric_limits<double>::quiet_NaN()).cast(dtype_);
        const Array row = Array::filled(nan, {choice_.width()}).contiguous();
        for (Index i = 0; i < rows.count; ++i) sink.write(row);
        row_count_ += rows.count;
    }

    std::optional<std::string> attrs() const {
        const std::optional<Shape>& shape = options_.shape;
        const bool stays_table = !shape || (shape->size() == 2 && shape->back() == choice_.width());
        if (report_.names.empty() || !stays_table) return std::nullopt;
        std::string attrs = R"({"columns":[)";
        for (const std::string& name : report_.names) attrs += json_string(name) + ',';
        attrs.back() = ']';
        return attrs + '}';
    }

    TextScanner& text_;
    const DecodeOptions& options_;
    TableReport report_;
    Dialect dialect_;
    ColumnChoice choice_;
    DType dtype_;
    Index row_count_ = 0;
    /// The rows of bare separators since the last with a value, not yet written.
    LineList empty_rows_;
    /// The line of the last row, if its label says that it sums up the others.
    std::optional<Index> totals_;
};

Upload read_table(Input& input, std::string_view separators, const DecodeOptions& options,
                  Stager& stager) {
    TextScanner text(input);
    const DType dtype = wanted_dtype(options).value_or(DType::float64);
    if (options.table.date_format && !is_datetime(dtype)) {
        fail(ErrorCode::bad_request,
             "date_format is for dates, so say dtype=datetime64 too, or send the table to "
             "/v1/import, which stores each column as a vector");
    }
    return text.run([&] {
        if (is_numeric(dtype))
            return TableReader(text, separators, options, Reading::numbers).read_numbers(stager);
        const Reading reading = is_string(dtype) ? Reading::strings : Reading::times;
        return TableReader(text, separators, options, reading).read_strings_or_times();
    });
}

Archive read_by_column(Input& input, std::string_view separators, const TableOptions& table,
                       Stager& stager) {
    TextScanner text(input);
    const DecodeOptions options{.table = table};
    return text.run([&] {
        return TableReader(text, separators, options, Reading::columns).read_columns(stager);
    });
}

}  // namespace
}  // namespace table

bool is_csv(std::string_view head) { return table::recognize_table(head, table::csv_separators); }

Upload read_csv(Input& input, const DecodeOptions& options, Stager& stager) {
    return table::read_table(input, table::csv_separators, options, stager);
}

Upload read_tsv(Input& input, const DecodeOptions& options, Stager& stager) {
    return table::read_table(input, table::tsv_separators, options, stager);
}

Archive read_csv_columns(Input& input, const TableOptions& options, Stager& stager) {
    return table::read_by_column(input, table::csv_separators, options, stager);
}

Archive read_tsv_columns(Input& input, const TableOptions& options, Stager& stager) {
    return table::read_by_column(input, table::tsv_separators, options, stager);
}

}  // namespace eindb

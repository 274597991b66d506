#include <limits>
#include <utility>

#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/table/cells.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/table/detection.h"
#include "protocol/formats/table/rows.h"
#include "protocol/formats/table/spelling.h"

namespace eindb {
namespace table {
namespace {

constexpr std::string_view csv_separators = ",|;\t";
constexpr std::string_view tsv_separators = "\t;";

class TableReader {
public:
    TableReader(TextScanner& text, std::string_view separators, const DecodeOptions& options,
                Stager& stager)
        : text_(text),
          options_(options),
          dialect_(read_dialect(text, separators, options, report_)),
          choice_(dialect_, options.table.columns),
          dtype_(wanted_dtype(options).value_or(DType::float64)),
          sink_(dtype_, {0, choice_.width()},
                stager_for({dtype_, {0, choice_.width()}}, options, stager)) {}

    Upload read() {
        text_.parse_pieces(
            [&](std::string_view some) { return whole_records(some, dialect_.notation); },
            [&](std::string_view some) { return parse_rows(some, dialect_, choice_, dtype_); },
            [&](const ParsedRows& rows) -> const char* {
                add(rows);
                return nullptr;
            });
        if (keeps_last_empty_rows()) write_empty_rows();
        report_.skipped.add(empty_rows_);
        warn_of_last_rows();
        if (!dialect_.names.empty()) {
            for (const std::size_t column : choice_.columns())
                report_.names.push_back(dialect_.names[column]);
        }
        return {.values = sink_.finish(), .attrs = attrs(), .table = report_};
    }

private:
    void add(const ParsedRows& rows) {
        if (rows.values.size() > 0) {
            write_empty_rows();
            sink_.write(rows.values);
            row_count_ += rows.values.size() / choice_.width();
        }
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

    void warn_of_last_rows() {
        if (totals_) {
            report_.warnings.push_back(fmt::format(
                "line {} of the table looks like totals, and was read as a row", *totals_));
        }
        if (empty_rows_.count > 0 && !options_.shape) {
            report_.warnings.push_back(
                fmt::format("the rows of empty cells from line {} on were skipped as padding; say "
                            "shape={},{} if they are rows of NaN",
                            empty_rows_.first[0], row_count_ + empty_rows_.count, choice_.width()));
        }
    }

    void write_empty_rows() {
        const LineList rows = std::exchange(empty_rows_, {});
        if (rows.count == 0) return;
        if (!is_inexact(dtype_)) {
            fail(ErrorCode::type_error,
                 "line {}: a row of empty cells is NaN, which does not fit {}", rows.first[0],
                 to_string(dtype_));
        }
        const Scalar nan = Scalar::floating(std::numeric_limits<double>::quiet_NaN()).cast(dtype_);
        const Array row = Array::filled(nan, {choice_.width()}).contiguous();
        for (Index i = 0; i < rows.count; ++i) sink_.write(row);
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
    DenseSink sink_;
    Index row_count_ = 0;
    /// The rows of bare separators since the last with a value, not yet written.
    LineList empty_rows_;
    /// The line of the last row, if its label says that it sums up the others.
    std::optional<Index> totals_;
};

Upload read_table(Input& input, std::string_view separators, const DecodeOptions& options,
                  Stager& stager) {
    TextScanner text(input);
    return text.run([&] { return TableReader(text, separators, options, stager).read(); });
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

}  // namespace eindb

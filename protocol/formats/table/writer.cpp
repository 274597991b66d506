#include <algorithm>
#include <utility>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/plan/plan.h"
#include "protocol/formats/binary/bundle.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/table/cell_printer.h"
#include "protocol/formats/table/csv.h"
#include "protocol/formats/text/text_columns.h"

namespace eindb {
namespace table {
namespace {

std::string_view format_name(char separator) { return separator == ',' ? "csv" : "tsv"; }

StreamPtr write_matrix(const Value& value, const EncodeOptions& options, char separator) {
    const Expr x = as_matrix(value.to_tensor(), format_name(separator));
    const Index columns = x.shape()[1];
    // A row of blank names would read back as a row of NaN.
    const auto is_named = [](const std::string& name) { return !trim_blanks(name).empty(); };
    const bool has_header =
        std::ssize(options.columns) == columns && std::ranges::any_of(options.columns, is_named);

    const DensePtr tensor = dense_view(plan(x));
    const CellPrinter cell(tensor, Typing::stated);
    const std::size_t width = item_size(x.dtype());
    const auto print = [=](char*& end, const Items& items) {
        char* out = end;
        const std::byte* element = items.value(0);
        Index column = items.first % columns;
        for (Index left = items.count(); left > 0; --left, element += width) {
            out = cell(out, element);
            if (++column == columns) column = 0;
            *out++ = column == 0 ? '\n' : separator;
        }
        end = out;
        return items.count();
    };
    return with_prefix(has_header ? header_row(options.columns, separator, Typing::stated) : "",
                       std::make_unique<TextEncoder>(tensor, cell.max_length(), print));
}

/// The rows of a table whose columns are vectors of one length.
class VectorRows final : public ByteStream {
public:
    VectorRows(const std::vector<TensorPtr>& vectors, char separator) : separator_(separator) {
        constexpr std::size_t batch_bytes = 8U << 20U;
        std::size_t longest_row = 0;
        for (const TensorPtr& vector : vectors) {
            columns_.push_back(dense_view(vector));
            longest_row += printers_.emplace_back(columns_.back(), Typing::shown).max_length();
        }
        batch_rows_ = std::max<Index>(static_cast<Index>(batch_bytes / longest_row), 1);
    }

    Chunks next() override {
        check_job();
        const Index count = std::min(batch_rows_, columns_[0]->shape()[0] - done_);
        if (count == 0) return {};
        std::vector<std::string> packed(columns_.size());
        parallel_for(std::ssize(columns_), [&](Index i) { packed[i] = print_column(i, count); });
        done_ += count;

        std::vector<std::string_view> cells(packed.begin(), packed.end());
        std::string text;
        for (Index row = 0; row < count; ++row) {
            for (std::string_view& column : cells) text.append(unpack_text(column)) += separator_;
            text.back() = '\n';
        }
        return {Chunk::of(std::move(text))};
    }

private:
    std::string print_column(std::size_t column, Index count) const {
        const Array values = columns_[column]->read({{done_, count}});
        std::string cell(printers_[column].max_length(), '\0');
        std::string packed;
        for (Index row = 0; row < count; ++row) {
            const std::byte* element = values.data() + row * values.strides()[0];
            pack_text(packed, {cell.data(), printers_[column](cell.data(), element)});
        }
        return packed;
    }

    char separator_;
    std::vector<DensePtr> columns_;
    std::vector<CellPrinter> printers_;
    Index batch_rows_;
    Index done_ = 0;
};

StreamPtr write_vectors(std::vector<NamedTensor> members, char separator) {
    if (members.empty()) return text_stream("");
    std::vector<std::string> names;
    std::vector<Expr> vectors;
    for (const auto& [name, values, attrs, dims] : members) {
        const bool is_vector = values.rank() == 1;
        if (!is_vector || values.shape() != members[0].values.shape()) {
            fail(ErrorCode::bad_request,
                 "{} holds vectors of one length, but {} has shape {}{}; ask for npz",
                 format_name(separator), excerpt(name), to_string(values.shape()),
                 is_vector ? fmt::format(" and {} {}", excerpt(members[0].name),
                                         to_string(members[0].values.shape()))
                           : "");
        }
        names.push_back(name);
        vectors.push_back(values);
    }
    check_dense_extent(vectors[0].shape());
    return with_prefix(header_row(names, separator, Typing::shown),
                       std::make_unique<VectorRows>(plan(vectors), separator));
}

/// A program's dict is a table by column.
StreamPtr write_table(const Value& value, const EncodeOptions& options, char separator) {
    return value.get<Dict>() != nullptr ? write_vectors(members_of(value), separator)
                                        : write_matrix(value, options, separator);
}

}  // namespace
}  // namespace table

StreamPtr write_csv(const Value& value, const EncodeOptions& options) {
    return table::write_table(value, options, ',');
}

StreamPtr write_tsv(const Value& value, const EncodeOptions& options) {
    return table::write_table(value, options, '\t');
}

StreamPtr write_csv_columns(std::vector<NamedTensor> members) {
    return table::write_vectors(std::move(members), ',');
}

StreamPtr write_tsv_columns(std::vector<NamedTensor> members) {
    return table::write_vectors(std::move(members), '\t');
}

}  // namespace eindb

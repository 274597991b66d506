#include "protocol/formats/coordinate/mtx.h"

#include <algorithm>
#include <initializer_list>

#include "core/base/parse_number.h"
#include "core/exec/scratch.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/entries.h"
#include "protocol/formats/coordinate/lines.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/text/encoder.h"

namespace eindb {
namespace {

enum class Symmetry : std::uint8_t { general, symmetric, skew, hermitian };

struct MtxHeader {
    bool is_array = false;
    DType dtype = DType::float64;
    std::size_t numbers = 1;  ///< In each value.
    Symmetry symmetry = Symmetry::general;
    Shape shape;
    Index count = 0;  ///< Of the entries or values listed.
};

/// What follows "%%MatrixMarket", if `text` starts with that.
std::optional<std::string_view> after_banner(std::string_view text) {
    constexpr std::string_view banner = "matrixmarket";
    text.remove_prefix(std::min(text.find_first_not_of("% \t\r\n"), text.size()));
    if (lower_case(text.substr(0, banner.size())) != banner) return std::nullopt;
    return text.substr(banner.size());
}

template <class T>
T banner_choice(std::string_view word,
                std::initializer_list<std::pair<std::string_view, T>> choices) {
    std::string listed;
    for (const auto& [name, meaning] : choices) {
        if (name == lower_case(word)) return meaning;
        listed.append(listed.empty() ? "" : ", ").append(name);
    }
    misread(word.data(), ErrorCode::bad_request, "the banner has {} in place of one of: {}",
            excerpt(word), listed);
}

MtxHeader read_banner(TextScanner& text) {
    auto line = text.peek_line();
    for (; line && trim_blanks(*line).empty(); line = text.peek_line()) text.skip_line(*line);
    const std::vector<std::string_view> words =
        words_of(after_banner(line.value_or("")).value_or(""));
    if (words.size() < 4) {
        misread(line.value_or("").data(), ErrorCode::bad_request,
                "expected a banner such as '%%MatrixMarket matrix coordinate real general', but "
                "found {}",
                excerpt(line.value_or("")));
    }
    MtxHeader header;
    banner_choice<bool>(words[0], {{"matrix", true}});
    header.is_array = banner_choice<bool>(words[1], {{"coordinate", false}, {"array", true}});
    std::tie(header.dtype, header.numbers) = banner_choice<std::pair<DType, std::size_t>>(
        words[2], {{"real", {DType::float64, 1}},
                   {"double", {DType::float64, 1}},
                   {"integer", {DType::int64, 1}},
                   {"unsigned-integer", {DType::uint64, 1}},
                   {"complex", {DType::complex128, 2}},
                   {"pattern", {DType::float64, 0}}});
    header.symmetry = banner_choice<Symmetry>(words[3], {{"general", Symmetry::general},
                                                         {"symmetric", Symmetry::symmetric},
                                                         {"skew-symmetric", Symmetry::skew},
                                                         {"hermitian", Symmetry::hermitian}});
    if (header.is_array && header.numbers == 0) {
        misread(words[2].data(), ErrorCode::bad_request, "an array cannot be a pattern");
    }
    if (header.symmetry == Symmetry::skew && header.dtype == DType::uint64) {
        misread(words[3].data(), ErrorCode::bad_request,
                "unsigned values cannot be skew-symmetric");
    }
    text.skip_line(*line);
    return header;
}

/// How many values an array lists: all, or a triangle, without the diagonal if that must be 0.
Index array_count(const MtxHeader& header) {
    const Index all = element_count(header.shape);
    if (header.symmetry == Symmetry::general) return all;
    const Index below = (all - header.shape[0]) / 2;
    return header.symmetry == Symmetry::skew ? below : below + header.shape[0];
}

void read_sizes(TextScanner& text, MtxHeader& header) {
    const auto line = peek_content_line(text);
    if (!line) fail(ErrorCode::bad_request, "the mtx file is cut short: it has no line of sizes");
    Shape sizes;
    for (const std::string_view word : words_of(*line))
        sizes.push_back(parse_number<Index>(word).value_or(-1));
    if (sizes.size() != (header.is_array ? 2 : 3) || std::ranges::min(sizes) < 0) {
        misread(line->data(), ErrorCode::bad_request, "expected the numbers of {}, but found {}",
                header.is_array ? "rows and columns" : "rows, columns and entries", excerpt(*line));
    }
    if (header.symmetry != Symmetry::general && sizes[0] != sizes[1]) {
        misread(line->data(), ErrorCode::shape_mismatch,
                "a matrix with a symmetry is square, not {} by {}", sizes[0], sizes[1]);
    }
    header.shape = {sizes[0], sizes[1]};
    header.count = header.is_array ? array_count(header) : sizes[2];
    text.skip_line(*line);
}

/// Reads the lines after the header, and checks that there are as many as it said.
void read_listed(TextScanner& text, const MtxHeader& header,
                 const std::function<void(const Entries&)>& use) {
    Index count = 0;
    const LineFormat format{header.dtype, header.is_array ? Shape() : header.shape, header.numbers};
    read_entry_lines(text, format, [&](const Entries& entries) {
        count += entries.count();
        if (count <= header.count) use(entries);
    });
    if (count != header.count) {
        fail(ErrorCode::bad_request,
             "the mtx file {}: its header promises {} entries, but it has {}",
             count < header.count ? "is cut short" : "is too long", header.count, count);
    }
}

/// The entries across the diagonal that a symmetry implies.
Entries mirrored(const Entries& entries, Symmetry symmetry) {
    sparse::Positions off_diagonal;
    for (Index i = 0; i < entries.count(); ++i) {
        if (entries.axis(0)[i] != entries.axis(1)[i])
            off_diagonal.push_back(static_cast<std::uint32_t>(i));
    }
    Entries mirror = sparse::with_axes(sparse::take(entries, off_diagonal), {1, 0});
    const DType dtype = entries.values.dtype();
    if (symmetry == Symmetry::skew || (symmetry == Symmetry::hermitian && is_complex(dtype))) {
        const ElementwiseOp& change = symmetry == Symmetry::skew ? op::negative : op::conj;
        mirror.values = sparse::apply_kernel(change.kernel_for(dtype), {mirror.values}, dtype);
    }
    return mirror;
}

Upload read_coordinates(TextScanner& text, const MtxHeader& header, const DecodeOptions& options,
                        Stager& stager) {
    SparseSink sink(header.dtype, 2, options);
    read_listed(text, header, [&](const Entries& entries) {
        sink.add(entries);
        if (header.symmetry != Symmetry::general) sink.add(mirrored(entries, header.symmetry));
    });
    return sink.finish(header.shape, stager);
}

/// An array lists its values column by column.
Expr read_full_array(TextScanner& text, const MtxHeader& header) {
    DenseSink sink(header.dtype, {0}, scratch());
    read_listed(text, header, [&](const Entries& entries) { sink.write(entries.values); });
    return transpose(reshape(sink.finish(), {header.shape[1], header.shape[0]}), {1, 0});
}

/// Sorting the triangle and its mirror image as entries keeps memory bounded at any size.
Expr read_triangle(TextScanner& text, const MtxHeader& header) {
    const DecodeOptions plain;
    SparseSink sink(header.dtype, 2, plain);
    const Index below_diagonal = header.symmetry == Symmetry::skew ? 1 : 0;
    Index row = below_diagonal;
    Index column = 0;
    read_listed(text, header, [&](const Entries& listed) {
        const Entries entries{Array::allocate(DType::int64, {2, listed.count()}), listed.values};
        for (Index i = 0; i < entries.count(); ++i) {
            entries.mutable_axis(0)[i] = row;
            entries.mutable_axis(1)[i] = column;
            if (++row == header.shape[0]) row = ++column + below_diagonal;
        }
        sink.add(entries);
        sink.add(mirrored(entries, header.symmetry));
    });
    return with_layout(sink.finish(header.shape, scratch()).values, Layout::dense);
}

/// The dtype to parse into: the wanted one where that saves a second rounding, lost digits or a
/// range that only the file's field has.
DType parsed_dtype(const MtxHeader& header, const DecodeOptions& options) {
    const DType wanted = wanted_dtype(options).value_or(header.dtype);
    if (is_complex(header.dtype)) return is_complex(wanted) ? wanted : header.dtype;
    const DType real = real_dtype(wanted);
    if (real == DType::float32 || real == DType::float64) return real;
    if (header.numbers == 0) return header.dtype;
    if (is_inexact(real)) return DType::float64;
    const bool can_hold =
        real == DType::int64 || (real == DType::uint64 && header.symmetry != Symmetry::skew);
    return can_hold ? real : header.dtype;
}

std::string_view field_name(DType dtype) {
    if (is_inexact(dtype)) return is_complex(dtype) ? "complex" : "real";
    return dtype == DType::uint64 ? "unsigned-integer" : "integer";
}

}  // namespace

bool is_mtx(std::string_view head) { return after_banner(head).has_value(); }

Upload read_mtx(Input& input, const DecodeOptions& options, Stager& stager) {
    check_holds_numbers("mtx", wanted_dtype(options).value_or(DType::float64));
    TextScanner text(input);
    return text.run([&]() -> Upload {
        MtxHeader header = read_banner(text);
        read_sizes(text, header);
        header.dtype = parsed_dtype(header, options);
        if (!header.is_array) return read_coordinates(text, header, options, stager);
        return {header.symmetry == Symmetry::general ? read_full_array(text, header)
                                                     : read_triangle(text, header)};
    });
}

StreamPtr write_mtx(const Value& value, const EncodeOptions& /*options*/) {
    const Expr x = as_matrix(value.to_tensor(), "mtx");
    check_holds_numbers("mtx", x.dtype());
    const std::string header = fmt::format("%%MatrixMarket matrix {} {} general\n{} {}",
                                           x.is_sparse() ? "coordinate" : "array",
                                           field_name(x.dtype()), x.shape()[0], x.shape()[1]);
    if (!x.is_sparse()) return with_prefix(header + '\n', entry_lines(plan(transpose(x, {1, 0}))));
    const SparsePtr entries = counted_entries(plan(x));
    return with_prefix(fmt::format("{} {}\n", header, sparse::count_entries(*entries)),
                       entry_lines(entries));
}

}  // namespace eindb

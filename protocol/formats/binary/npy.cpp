#include "protocol/formats/binary/npy.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <span>

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/exec/scratch.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"
#include "protocol/formats/binary/npy_strings.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"

namespace eindb {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// Parses the Python literal `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}`.
class NpyHeaderParser {
public:
    explicit NpyHeaderParser(std::string_view text) : text_(text) {}

    NpyHeader parse() {
        NpyHeader header;
        std::set<std::string_view> keys;
        expect("{");
        parse_items("}", [&] {
            const std::string_view key = string();
            expect(":");
            if (key == "descr") {
                header.descr = descr();
            } else if (key == "fortran_order") {
                header.fortran_order = accept("True");
                if (!header.fortran_order) expect("False");
            } else if (key == "shape") {
                header.shape = shape();
            } else {
                fail(ErrorCode::bad_request, "the npy header has an unknown key {}", excerpt(key));
            }
            keys.insert(key);
        });
        if (keys.size() != 3) {
            fail(ErrorCode::bad_request, "the npy header needs descr, fortran_order and shape");
        }
        return header;
    }

private:
    void skip_space() {
        text_.remove_prefix(std::min(text_.find_first_not_of(" \t\r\n"), text_.size()));
    }

    bool accept(std::string_view token) {
        skip_space();
        if (!text_.starts_with(token)) return false;
        text_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) refuse(excerpt(token));
    }

    [[noreturn]] void refuse(std::string_view expected) const {
        fail(ErrorCode::bad_request, "the npy header is damaged: expected {} at {}", expected,
             excerpt(text_));
    }

    template <class Item>
    void parse_items(std::string_view closer, const Item& item) {
        while (!accept(closer)) {
            item();
            if (!accept(",")) return expect(closer);
        }
    }

    std::string_view string() {
        accept("u");
        const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
        const std::size_t length = text_.find(quote);
        if (quote == '\0' || length == std::string_view::npos) refuse("a string");
        const std::string_view value = text_.substr(0, length);
        text_.remove_prefix(length + 1);
        return value;
    }

    std::string_view descr() {
        if (accept("[") || accept("(")) {
            fail(ErrorCode::type_error,
                 "the npy file has a record (structured) dtype; save each field as a plain array");
        }
        return string();
    }

    Shape shape() {
        Shape extents;
        expect("(");
        parse_items(")", [&] {
            const char* end = text_.data() + text_.size();
            const auto [stop, error] = std::from_chars(text_.data(), end, extents.emplace_back());
            if (error != std::errc()) refuse("an extent");
            text_ = {stop, end};
            accept("L");
        });
        validate_shape(extents);
        return extents;
    }

    std::string_view text_;
};

/// "f4" for float32, and "M8[D]" for days.
std::string type_code(DType dtype) {
    if (is_time(dtype)) {
        const std::string code = is_datetime(dtype) ? "M8" : "m8";
        const TimeUnit unit = unit_of(dtype);
        return unit == TimeUnit::generic ? code : fmt::format("{}[{}]", code, to_string(unit));
    }
    const char kind = is_complex(dtype)    ? 'c'
                      : is_float(dtype)    ? 'f'
                      : is_signed(dtype)   ? 'i'
                      : is_unsigned(dtype) ? 'u'
                                           : 'b';
    return kind + std::to_string(item_size(dtype));
}

std::string_view without_byte_order(std::string_view descr) {
    return descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
}

std::optional<NpyStrings> strings_of_descr(std::string_view descr, ByteOrder order) {
    const std::string_view code = without_byte_order(descr);
    if (!code.starts_with('U') && !code.starts_with('S')) return std::nullopt;
    constexpr std::size_t longest = 1U << 20U;
    NpyStrings strings{.is_unicode = code[0] == 'U', .length = 0, .order = order};
    const char* end = code.data() + code.size();
    if (std::from_chars(code.data() + 1, end, strings.length).ptr != end || strings.length == 0 ||
        strings.length > longest) {
        fail(ErrorCode::type_error, "the npy dtype {} needs a length from 1 to {}", excerpt(descr),
             longest);
    }
    return strings;
}

DType dtype_of_descr(std::string_view descr) {
    const std::string_view code = without_byte_order(descr);
    if (code.starts_with("M8") || code.starts_with("m8")) return parse_dtype(code);
    for (const DType dtype : all_dtypes) {
        if (dtype != DType::bfloat16 && code == type_code(dtype)) return dtype;
    }
    if (code == "?") return DType::boolean;
    std::string_view holds = "an unknown type";
    switch (code.empty() ? '\0' : code[0]) {
        case 'O': holds = "pickled Python objects, which are never loaded"; break;
        case 'V': holds = "raw records"; break;
        case 'f':
        case 'c': holds = "extended-precision numbers"; break;
        default: break;
    }
    fail(ErrorCode::type_error,
         "the npy dtype {} holds {}; save an array of plain numbers, or convert text with "
         "astype(str)",
         excerpt(descr), holds);
}

/// NumPy saves NaT without a unit. Any other count would be a different date in each unit.
Expr only_nat(const Expr& dates) {
    RowMajorReader reader(dense_view(plan(dates)));
    while (const std::optional<Array> batch = reader.next()) {
        for (const std::int64_t count : std::span(batch->data<std::int64_t>(), batch->size())) {
            if (count == not_a_time) continue;
            fail(ErrorCode::type_error,
                 "the npy file has a date without a unit; save it with one, as in datetime64[s]");
        }
    }
    return dates;
}

}  // namespace

bool is_npy(std::string_view head) { return head.starts_with(npy_magic); }

NpyHeader read_npy_header(Input& input) {
    constexpr std::uint64_t longest_header = 1U << 20U;
    constexpr std::string_view what = "the npy header";
    if (!npy_magic.starts_with(input.peek(npy_magic.size()))) {
        fail(ErrorCode::bad_request, "this is not an npy file: it starts with {}",
             excerpt(input.peek(16)));
    }
    const int version = static_cast<unsigned char>(
        input.take_exactly(npy_magic.size() + 2, what)[npy_magic.size()]);
    if (version < 1 || version > 3) {
        fail(ErrorCode::bad_request, "npy version {} is unknown; versions 1 to 3 are read",
             version);
    }
    const std::uint64_t length = from_little_endian(input.take_exactly(version == 1 ? 2 : 4, what));
    if (length > longest_header) {
        fail(ErrorCode::bad_request, "the npy header claims to be {} bytes long", length);
    }
    return NpyHeaderParser(input.take_exactly(length, what)).parse();
}

Expr read_npy_data(Input& input, const NpyHeader& header, const DecodeOptions& options,
                   Stager& stager) {
    const ByteOrder order = header.descr.starts_with('>') ? ByteOrder::big : ByteOrder::little;
    const bool is_transposed = header.fortran_order && header.shape.size() > 1;
    const Shape shape =
        is_transposed ? Shape(header.shape.rbegin(), header.shape.rend()) : header.shape;
    Stager& place = is_transposed ? scratch() : stager;

    const auto read = [&] {
        if (const auto strings = strings_of_descr(header.descr, order))
            return read_npy_strings(input, *strings, shape, options, place);
        const DType dtype = dtype_of_descr(header.descr);
        if (dtype == datetime_dtype(TimeUnit::generic))
            return only_nat(read_elements(input, dtype, shape, order, scratch(), "the npy file"));
        return read_elements(input, dtype, shape, order, stager_for({dtype, shape}, options, place),
                             "the npy file");
    };
    Expr values = read();
    expect_end(input, "the npy file's data");
    if (!is_transposed) return values;
    Axes reversed = all_axes(shape.size());
    std::reverse(reversed.begin(), reversed.end());
    return transpose(values, reversed);
}

Upload read_npy(Input& input, const DecodeOptions& options, Stager& stager) {
    return {read_npy_data(input, read_npy_header(input), options, stager)};
}

Expr in_numpy_dtype(const Expr& x) {
    return x.dtype() == DType::bfloat16 ? cast(x, DType::float32) : x;
}

std::string npy_preamble(DType dtype, const Shape& shape) {
    return npy_preamble((item_size(dtype) == 1 ? '|' : '<') + type_code(dtype), shape);
}

std::string npy_preamble(std::string_view descr, const Shape& shape) {
    const std::string listed = to_string(shape);
    std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", descr,
                    listed.substr(1, listed.size() - 2), shape.size() == 1 ? "," : "");
    constexpr std::size_t alignment = 64;
    const std::string start = std::string(npy_magic) + to_little_endian(1, 2);
    const std::size_t unpadded = start.size() + 2 + header.size() + 1;
    header.append((alignment - unpadded % alignment) % alignment, ' ') += '\n';
    return start + to_little_endian(header.size(), 2) + header;
}

StreamPtr npy_stream(const TensorPtr& tensor) {
    if (!is_string(tensor->dtype()))
        return with_prefix(npy_preamble(tensor->dtype(), tensor->shape()), element_stream(tensor));
    Utf32Strings strings = utf32_strings(tensor);
    return with_prefix(npy_preamble(fmt::format("<U{}", strings.length), tensor->shape()),
                       std::move(strings.elements));
}

StreamPtr write_npy(const Value& value, const EncodeOptions& /*options*/) {
    return npy_stream(plan(in_numpy_dtype(value.to_tensor())));
}

}  // namespace eindb

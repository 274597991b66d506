#include "protocol/formats/binary/pack.h"

#include <cmath>
#include <utility>

#include "core/base/error.h"
#include "core/base/parse_number.h"
#include "core/exec/scratch.h"
#include "core/plan/plan.h"
#include "core/tensor/traverse.h"
#include "protocol/formats/binary/bundle.h"
#include "protocol/formats/binary/npy_strings.h"
#include "protocol/formats/binary/sparse_arrays.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/json/data.h"
#include "protocol/formats/json/outline.h"
#include "protocol/formats/json/syntax.h"

namespace eindb {
namespace {

constexpr std::string_view pack_signature =
    "\x89"
    "EINDB\r\n";
constexpr std::size_t outline_length_bytes = 8;

struct PackedTensor {
    TensorType type;
    Index entries = 0;
    /// Of a string, in characters.
    Index width = 0;
};

Index count_value(std::string_view value, std::string_view what) {
    const Index count = parse_number<Index>(value).value_or(-1);
    if (count < 0)
        fail(ErrorCode::bad_request, "{} must be a count, but is {}", what, excerpt(value));
    return count;
}

PackedTensor parse_packed_tensor(std::string_view outline) {
    std::optional<DType> dtype;
    std::optional<Shape> shape;
    std::optional<Index> entries;
    Layout layout = Layout::dense;
    Index width = 0;
    if (const auto object = json::whole_document(outline); object && object->starts_with('{')) {
        json::for_each_member(*object, [&](const std::string& key, std::string_view value) {
            if (key == "layout") layout = parse_layout(json::string_value(value, "\"layout\""));
            if (key == "dtype") dtype = parse_dtype(json::string_value(value, "\"dtype\""));
            if (key == "shape") shape = json::shape_value(value, "\"shape\"");
            if (key == "nnz") entries = count_value(value, "\"nnz\"");
            if (key == "width") width = count_value(value, "\"width\"");
        });
    }
    if (!dtype || !shape || (layout == Layout::sparse && !entries)) {
        fail(ErrorCode::bad_request,
             "the outline of an uploaded pack is one tensor, with a dtype, a shape and, if it is "
             "sparse, nnz; this is {}",
             excerpt(outline));
    }
    if (layout == Layout::sparse && !is_numeric(*dtype))
        fail(ErrorCode::type_error, "a sparse tensor holds numbers, not {}", to_string(*dtype));
    if (is_time(*dtype) && unit_of(*dtype) == TimeUnit::generic)
        fail(ErrorCode::type_error, "times in a pack need a unit, as in datetime64[s]");
    if (is_string(*dtype) && (width < 1 || std::cmp_greater(width, max_string_bytes)))
        fail(ErrorCode::bad_request, "strings need a width from 1 to {}", max_string_bytes);
    return {{*dtype, *shape, layout}, entries.value_or(0), width};
}

Expr read_packed(Input& input, DType dtype, const Shape& shape, Stager& stager) {
    return read_elements(input, dtype, shape, ByteOrder::little, stager, "the pack");
}

Upload read_packed_entries(Input& input, const PackedTensor& tensor, const DecodeOptions& options,
                           Stager& stager) {
    const Shape& shape = tensor.type.shape;
    const Array extents = Array::copy_of(DType::int64, {std::ssize(shape)}, shape.data());
    SparseArrays arrays{{"shape", leaf(array_tensor(extents))}};
    arrays.emplace(
        "coords", read_packed(input, DType::int64, {std::ssize(shape), tensor.entries}, scratch()));
    arrays.emplace("data", read_packed(input, tensor.type.dtype, {tensor.entries}, scratch()));
    return assemble_sparse(arrays, "coo", options, stager);
}

/// Whether every reader of JSON gets this very number from its text.
bool survives_json(const Scalar& number) {
    constexpr double first_inexact_integer = 0x1p53;
    switch (number.dtype()) {
        case DType::boolean: return true;
        case DType::int64: return std::abs(number.real()) < first_inexact_integer;
        case DType::float64: return std::isfinite(number.real());
        default: return false;
    }
}

class PackWriter {
public:
    StreamPtr write(const Value& value) {
        const std::vector<TensorPtr> planned = plan_reply(value);
        auto tensor = planned.begin();
        const auto on_number = [&](const Scalar& x) {
            if (!survives_json(x)) return add(array_tensor(Array::filled(x, {})));
            outline_ += *json_scalar(x, NonFinite::halt);
        };
        Outline{outline_, [&](const Expr&) { add(*tensor++); }, on_number, true}.write(value);
        end_small_part();
        return with_prefix(std::string(pack_signature) +
                               to_little_endian(outline_.size(), outline_length_bytes) + outline_,
                           join_streams(std::move(parts_)));
    }

private:
    void add(const TensorPtr& given) {
        const TensorPtr tensor = given->rank() == 0 ? dense_view(given) : given;
        outline_ += open_object(tensor->type());
        StreamPtr elements = describe_elements(tensor);
        outline_ += '}';
        // A loop may leave many thousands of single values, which need no stream each.
        if (tensor->rank() == 0) {
            small_part_ += read_to_end(*elements);
        } else {
            end_small_part();
            parts_.push_back(std::move(elements));
        }
    }

    /// Adds to the outline what a reader needs in order to know their length.
    StreamPtr describe_elements(const TensorPtr& tensor) {
        if (tensor->is_sparse()) {
            std::vector<OutgoingArray> arrays = sparse_parts("", tensor);
            outline_ += fmt::format(R"(,"nnz":{})", arrays.back().shape.front());
            std::vector<StreamPtr> columns;
            for (OutgoingArray& array : arrays) {
                if (array.name != "shape") columns.push_back(std::move(array.bytes));
            }
            return join_streams(std::move(columns));
        }
        if (!is_string(tensor->dtype())) return element_stream(tensor);
        Utf32Strings strings = utf32_strings(tensor);
        outline_ += fmt::format(R"(,"width":{})", strings.length);
        return std::move(strings.elements);
    }

    void end_small_part() {
        if (!small_part_.empty()) parts_.push_back(text_stream(std::exchange(small_part_, {})));
    }

    std::string outline_;
    std::string small_part_;
    std::vector<StreamPtr> parts_;
};

}  // namespace

bool is_pack(std::string_view head) { return head.starts_with(pack_signature); }

Upload read_pack(Input& input, const DecodeOptions& options, Stager& stager) {
    constexpr std::string_view what = "the pack's outline";
    constexpr std::uint64_t longest_outline = 64U << 10U;
    if (!is_pack(input.take_exactly(pack_signature.size(), what)))
        fail(ErrorCode::bad_request, "the body does not start as a pack does");
    const std::uint64_t length = from_little_endian(input.take_exactly(outline_length_bytes, what));
    if (length > longest_outline)
        fail(ErrorCode::too_large, "{} may have {} bytes at most", what, longest_outline);
    const PackedTensor tensor = parse_packed_tensor(input.take_exactly(length, what));

    const TensorType& type = tensor.type;
    const auto read = [&]() -> Upload {
        if (type.layout == Layout::sparse)
            return read_packed_entries(input, tensor, options, stager);
        if (!is_string(type.dtype))
            return {read_packed(input, type.dtype, type.shape, stager_for(type, options, stager))};
        const NpyStrings strings{.length = static_cast<std::size_t>(tensor.width)};
        return {read_npy_strings(input, strings, type.shape, options, stager)};
    };
    Upload upload = read();
    expect_end(input, "the pack's tensor");
    return upload;
}

StreamPtr write_pack(const Value& value, const EncodeOptions& /*options*/) {
    return PackWriter().write(value);
}

}  // namespace eindb

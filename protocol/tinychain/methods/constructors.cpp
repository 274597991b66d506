#include <algorithm>
#include <cstring>

#include "core/exec/sparse/operations.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/random.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/view.h"
#include "core/registry/registry.h"
#include "protocol/tinychain/methods/method.h"
#include "protocol/tinychain/state/names.h"
#include "protocol/tinychain/state/tensors.h"

namespace eindb::tinychain {
namespace {

/// A vector of `count` elements, which counts against the working memory.
Expr listed_elements(DType dtype, std::size_t count, const std::function<Scalar(std::size_t)>& at) {
    const std::size_t size = item_size(dtype);
    const Buffer buffer = allocate_buffer(Reservation::require(count * size, "the values to load"));
    for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(buffer.get() + i * size, at(i).cast(dtype).bytes(), size);
    }
    return leaf(Array::over(dtype, {static_cast<Index>(count)}, buffer));
}

/// As a leaf, which unlike a constant keeps its axes when the engine looks for a contraction.
Expr filled_tensor(const Shape& shape, const Scalar& value) {
    return leaf(Array::filled(value, shape));
}

State load_dense(const State& schema, const State& data) {
    const TensorType type = schema_from(schema, Layout::dense);
    const Tuple& items = data.to_tuple();
    const auto count = static_cast<std::size_t>(element_count(type.shape));
    // A reply lists the two parts of each complex element in turn, and may be sent back.
    const bool by_parts = is_complex(type.dtype) && items.size() == 2 * count;
    if (items.size() != count && !by_parts) {
        fail(ErrorCode::shape_mismatch, "the shape {} takes {} elements, but there are {}",
             to_string(type.shape), count, items.size());
    }
    const Expr elements = listed_elements(type.dtype, count, [&](std::size_t i) {
        if (!by_parts) return items[i].to_number();
        return Scalar::complex(items[2 * i].to_number().real(),
                               items[2 * i + 1].to_number().real());
    });
    return variable(reshape(elements, type.shape));
}

Scalar entry_value(const State& value, DType dtype) {
    if (!is_complex(dtype) || value.get<Tuple>() == nullptr) return value.to_number();
    const Tuple& parts = value.to_tuple(2);
    return Scalar::complex(parts[0].to_number().real(), parts[1].to_number().real());
}

/// Of entries with one coordinate, the last wins.
State load_sparse(const State& schema, const State& data) {
    const TensorType type = schema_from(schema, Layout::sparse);
    const Tuple& entries = data.to_tuple();
    std::vector<AdvancedSubscript> columns;
    columns.reserve(type.shape.size());
    for (std::size_t axis = 0; axis < type.shape.size(); ++axis) {
        columns.emplace_back(listed_elements(DType::int64, entries.size(), [&](std::size_t i) {
            const Tuple& coordinate = entries[i].to_tuple(2)[0].to_tuple(type.shape.size());
            const Index index = coordinate[axis].to_index();
            if (index < 0 || index >= type.shape[axis]) {
                fail(ErrorCode::index_error, "entry {} has the index {} on axis {} of {}", i, index,
                     axis, to_string(type.shape));
            }
            return Scalar::integer(index);
        }));
    }
    const Expr values = listed_elements(type.dtype, entries.size(), [&](std::size_t i) {
        return entry_value(entries[i].to_tuple()[1], type.dtype);
    });
    return variable(scatter(leaf(sparse::zeros(type.dtype, type.shape)), columns, values));
}

/// The class itself, with a schema, a tensor, or a schema and data; and `load`.
void add_layout_class(StateMethods& methods, Layout layout) {
    const std::string path = fmt::format("{}/{}", tensor_class, to_string(layout));
    const auto load = layout == Layout::dense ? load_dense : load_sparse;
    const auto create = [layout](const MethodCall& call) {
        if (call[0].tensor() != nullptr) return call[0];
        const TensorType type = schema_from(call[0], layout);
        return variable(layout == Layout::dense
                            ? filled_tensor(type.shape, Scalar::zero(type.dtype))
                            : leaf(sparse::zeros(type.dtype, type.shape)));
    };
    methods.push_back({path, StateMethod::Takes::get, {"schema"}, create});
    methods.push_back(
        {path, StateMethod::Takes::put, {"schema", "data"}, [load](const MethodCall& call) {
             return load(call[0], call[1]);
         }});
    methods.push_back(
        {path + "/load", StateMethod::Takes::get, {"key"}, [load](const MethodCall& call) {
             return load(call[0].to_tuple(2)[0], call[0].to_tuple(2)[1]);
         }});
}

State make_constant(const MethodCall& call) {
    const Tuple& key = call[0].to_tuple(2);
    return variable(filled_tensor(shape_from(key[0]), key[1].to_number()));
}

State make_range(const MethodCall& call) {
    const Tuple& key = call[0].to_tuple(3);
    const Scalar& start = key[1].to_number();
    const Scalar& stop = key[2].to_number();
    return variable(
        cast(spread(shape_from(key[0]), start, stop), later_dtype(start.dtype(), stop.dtype())));
}

State make_uniform(const MethodCall& call) {
    return variable(random_uniform(shape_from(call[0]), DType::float32, call.caller.next_seed()));
}

State make_normal(const MethodCall& call) {
    const auto parameter = [](const State& given, double otherwise) {
        return number(given.is_none() ? otherwise : given.to_number().real());
    };
    const Expr sample = random_normal(shape_from(call[0]), call.caller.next_seed());
    return variable(cast(parameter(call[1], 0) + parameter(call[2], 1) * sample, DType::float32));
}

State make_eye(const MethodCall& call) {
    const Index size = call[0].to_index();
    check_tensor_shape({size, size});
    const Arguments arguments{.positional = {Scalar::integer(size)}};
    return variable(registry().at("Sparse.eye")(arguments, call.caller).to_tensor());
}

State make_concatenation(const MethodCall& call) {
    std::vector<Expr> parts;
    DType dtype = DType::boolean;
    for (const State& item : call[0].to_tuple()) {
        parts.push_back(item.to_tensor());
        dtype = later_dtype(dtype, parts.back().dtype());
    }
    if (parts.empty()) fail(ErrorCode::bad_request, "there are no tensors to join");
    for (Expr& part : parts) part = with_layout(cast(part, dtype), Layout::dense);
    const Index axis = call[1].is_none() ? 0 : call[1].to_index();
    return variable(concatenate(parts, normalize_axis(axis, parts[0].rank())));
}

State make_tiling(const MethodCall& call) {
    const Expr x = call[0].to_tensor();
    const Shape multiples = shape_from(call[1]);
    if (call[1].get<Tuple>() != nullptr && multiples.size() != x.rank()) {
        fail(ErrorCode::bad_request, "{} needs one multiple for each axis, not {}",
             to_string(x.type()), to_string(multiples));
    }
    return variable(tile(x, multiples));
}

/// The key is a stop, [start, stop] or [start, stop, step].
State make_tuple_range(const MethodCall& call) {
    const std::vector<Index> key = call[0].to_indices();
    if (key.empty() || key.size() > 3) {
        fail(ErrorCode::bad_request, "a range takes 1 to 3 integers, not {}", key.size());
    }
    const Index start = key.size() > 1 ? key[0] : 0;
    const Index step = key.size() > 2 ? key[2] : 1;
    const Index count = arange(Scalar::integer(start), Scalar::integer(key[key.size() > 1 ? 1 : 0]),
                               Scalar::integer(step), std::nullopt)
                            .shape()[0];
    Tuple items;
    {
        const Reservation trial =
            Reservation::require(checked_multiply(count, sizeof(State)), "the range");
        items.reserve(count);
    }
    for (Index i = 0; i < count; ++i) {
        items.emplace_back(Scalar::integer(i == 0 ? start : items.back().to_index() + step));
    }
    return items;
}

State make_joined_tuple(const MethodCall& call) {
    Tuple items = call[0].to_tuple();
    items.insert(items.end(), call[1].to_tuple().begin(), call[1].to_tuple().end());
    return items;
}

}  // namespace

StateMethods constructors() {
    using enum StateMethod::Takes;
    const std::string tensor(tensor_class);
    StateMethods methods{
        {tensor + "/dense/constant", get, {"key"}, make_constant},
        {tensor + "/dense/range", get, {"key"}, make_range},
        {tensor + "/dense/random/uniform", get_or_post, {"shape"}, make_uniform},
        {tensor + "/dense/random/normal", get_or_post, {"shape", "mean?", "std?"}, make_normal},
        {tensor + "/dense/concatenate", post, {"tensors", "axis?"}, make_concatenation},
        {tensor + "/sparse/eye", get, {"size"}, make_eye},
        {tensor + "/tile", post, {"tensor", "multiples"}, make_tiling},
        {tensor + "/copy_from",
         post,
         {"tensor"},
         [](const MethodCall& call) { return variable(call[0].to_tensor()); }},
        {"/state/tuple/range", get, {"key"}, make_tuple_range},
        {"/state/tuple/concatenate", post, {"l", "r"}, make_joined_tuple},
    };
    add_layout_class(methods, Layout::dense);
    add_layout_class(methods, Layout::sparse);
    return methods;
}

}  // namespace eindb::tinychain

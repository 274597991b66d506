#include <algorithm>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/exec/sparse/operations.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

/// A result of rank 0 is never sparse.
Expr sparse_leaf(const SparsePtr& x) { return x->rank() == 0 ? leaf(dense_view(x)) : leaf(x); }

/// `coordinates` is int64 [count, rank] and `values` [count]. Repeats are summed.
Expr from_columns(const Shape& shape, const Expr& coordinates, const Expr& values) {
    check_dense_extent(values.shape());
    const std::vector<TensorPtr> columns = plan({coordinates, values});
    return sparse_leaf(
        sparse::from_columns(shape, *dense_view(columns[0]), *dense_view(columns[1])));
}

Expr from_pairs(const Shape& shape, const std::vector<Value>& pairs, DType dtype) {
    std::vector<Index> numbers;
    std::vector<Value> values;
    for (const Value& item : pairs) {
        const List* pair = item.get<List>();
        if (pair == nullptr || pair->items->size() != 2) {
            fail(ErrorCode::type_error, "entry {} is {}, not a (coordinate, value) pair",
                 values.size(), item.describe());
        }
        const Coordinate coordinate = pair->items->front().to_indices();
        if (coordinate.size() != shape.size()) {
            fail(ErrorCode::index_error, "entry {} is at {}, but the shape {} has {} axes",
                 values.size(), to_string(coordinate), to_string(shape), shape.size());
        }
        numbers.insert(numbers.end(), coordinate.begin(), coordinate.end());
        values.push_back(pair->items->back());
    }
    if (pairs.empty()) return sparse_leaf(sparse::zeros(dtype, shape));
    const Expr column = Value::list(std::move(values)).to_tensor(dtype);
    if (column.rank() != 1) {
        fail(ErrorCode::type_error, "each entry's value must be one number, but they make {}",
             to_string(column.type()));
    }
    const Array coordinates = Array::allocate(DType::int64, {std::ssize(pairs), std::ssize(shape)});
    std::copy(numbers.begin(), numbers.end(), coordinates.mutable_data<Index>());
    return from_columns(shape, leaf(coordinates), column);
}

Expr from_tensors(const Shape& shape, Expr coordinates, const Expr& values) {
    if (coordinates.shape() == Shape{0}) {
        coordinates = full({0, std::ssize(shape)}, Scalar::integer(0));
    }
    if (!is_integer(coordinates.dtype())) {
        fail(ErrorCode::type_error, "coords must be integers, not {}",
             to_string(coordinates.type()));
    }
    if (coordinates.rank() == 1 && shape.size() == 1) coordinates = expand_dims(coordinates, {1});
    if (coordinates.rank() != 2 || coordinates.shape()[1] != std::ssize(shape)) {
        fail(ErrorCode::shape_mismatch,
             "for the shape {}, coords needs one row of {} numbers for each entry, but it is {}",
             to_string(shape), shape.size(), to_string(coordinates.type()));
    }
    const Shape column{coordinates.shape()[0]};
    if (values.rank() != 0 && values.shape() != column) {
        fail(ErrorCode::shape_mismatch, "coords has {} rows, but values is {}", column[0],
             to_string(values.type()));
    }
    return from_columns(shape, convert(coordinates, DType::int64), broadcast_to(values, column));
}

Value run_sparse_load(const Call& call) {
    const Shape shape = call["shape"].to_shape();
    const DType dtype = call.dtype().value_or(DType::float32);
    const bool has_pairs = !call["data"].is_none();
    if (call["coords"].is_none() != has_pairs || call["values"].is_none() != has_pairs) {
        fail(ErrorCode::type_error, "give either data, or both coords and values");
    }
    if (has_pairs) return from_pairs(shape, call["data"].to_list(), dtype);
    return from_tensors(shape, call.tensor("coords"), call["values"].to_tensor(dtype));
}

Value run_sparse_zeros(const Call& call) {
    return sparse_leaf(
        sparse::zeros(call.dtype().value_or(DType::float32), call["shape"].to_shape()));
}

Value run_sparse_zeros_like(const Call& call) {
    const Expr x = call.tensor("x");
    return sparse_leaf(sparse::zeros(call.dtype().value_or(x.dtype()), x.shape()));
}

Value run_sparse_eye(const Call& call) {
    const Index size = call["size"].to_index();
    Shape shape = call["batch"].to_indices();
    shape.insert(shape.end(), {size, size});
    validate_shape(shape);
    const Expr matrix = cast(leaf(sparse::identity(size)), call.dtype().value_or(DType::boolean));
    return broadcast_to(matrix, shape);
}

auto in_layout(Layout layout) {
    return [layout](const Call& call) -> Value {
        const Expr x = call.tensor("x");
        return with_layout(cast(x, x.dtype()), x.rank() == 0 ? Layout::dense : layout);
    };
}

Value run_nnz(const Call& call) {
    return Scalar::integer(sparse::count_entries(*sparse_view(plan(call.tensor("x")))));
}

}  // namespace

Family sparse_family() {
    std::vector<Operation> operations{
        {.name = "Sparse.zeros",
         .aliases = {"Sparse.create"},
         .signature = "shape, dtype=float32",
         .summary = "A sparse tensor without entries, float32 by default.",
         .run = run_sparse_zeros},
        {.name = "Sparse.zeros_like",
         .signature = "x|tensor, dtype=None",
         .summary = "A sparse tensor without entries, in the shape and dtype of x.",
         .run = run_sparse_zeros_like},
        {.name = "Sparse.load",
         .signature = "shape, data=None, dtype=float32, *, coords=None, values=None",
         .summary =
             "A sparse tensor from (coordinate, value) pairs, or from [n, ndim] coords and n "
             "values; repeats are summed.",
         .run = run_sparse_load},
        {.name = "Sparse.eye",
         .signature = "size, batch=[], dtype=bool",
         .summary = "Sparse identity matrices, in the shape batch + [size, size].",
         .run = run_sparse_eye},
        {.name = "as_dense",
         .aliases = {"todense", "toarray"},
         .signature = "x",
         .summary = "The same values in the dense layout.",
         .differentiable = true,
         .run = in_layout(Layout::dense)},
        {.name = "as_sparse",
         .signature = "x",
         .summary = "The same values in the sparse layout, which lists those that are not zero.",
         .differentiable = true,
         .run = in_layout(Layout::sparse)},
        {.name = "nnz",
         .signature = "x",
         .summary = "The number of values that are not zero.",
         .is_property = true,
         .run = run_nnz},
    };
    return {"Sparse tensors", std::move(operations)};
}

}  // namespace eindb

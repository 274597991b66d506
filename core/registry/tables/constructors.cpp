#include <cmath>

#include "core/base/error.h"
#include "core/base/time.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/times.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

/// NumPy's `array(value, dtype)`.
Expr dense_array(const Value& value, std::optional<DType> dtype) {
    const Expr x = dtype ? value.to_tensor(*dtype) : value.to_tensor();
    return with_layout(cast(x, x.dtype()), Layout::dense);
}

Value run_array(const Call& call) {
    const Expr x = dense_array(call["data"], call.dtype());
    const Index rank = call["ndmin"].to_index();
    if (rank <= std::ssize(x.shape())) return x;
    if (rank > static_cast<Index>(max_rank)) {
        fail(ErrorCode::bad_request, "ndmin is {}, but a tensor has at most {} axes", rank,
             max_rank);
    }
    return expand_dims(x, all_axes(static_cast<std::size_t>(rank) - x.rank()));
}

Expr filled_with(const Shape& shape, const Value& value, std::optional<DType> dtype) {
    Expr fill = dense_array(value, dtype);
    // As in an assignment, the value may have spare leading axes of extent 1.
    while (fill.rank() > shape.size() && fill.shape()[0] == 1) fill = squeeze(fill, {0});
    const std::optional<Scalar> constant = fill.rank() == 0 ? constant_value(fill) : std::nullopt;
    return constant ? full(shape, *constant) : broadcast_to(fill, shape);
}

Expr filled_like(const Call& call, const Value& value) {
    const Expr x = call.tensor("x");
    const Shape shape = call["shape"].is_none() ? x.shape() : call["shape"].to_shape();
    return filled_with(shape, value, call.dtype().value_or(x.dtype()));
}

/// 0 or 1, except that the zero of strings is the empty one, and a date without a unit is NaT.
Value small_number(int value, DType dtype) {
    if (dtype == datetime_dtype(TimeUnit::generic))
        return full({}, Scalar::time(dtype, not_a_time));
    if (value == 0) return full({}, Scalar::zero(dtype));
    return Scalar::integer(value);
}

Value run_zeros_like(const Call& call) {
    return filled_like(call, small_number(0, call.dtype().value_or(call.tensor("x").dtype())));
}

/// `zeros` or `ones`.
auto constant_of_shape(int value, DType otherwise) {
    return [=](const Call& call) -> Value {
        const DType dtype = call.dtype().value_or(otherwise);
        return filled_with(call["shape"].to_shape(), small_number(value, dtype), dtype);
    };
}

Value run_arange(const Call& call) {
    const bool from_zero = call["start"].is_none() || call["stop"].is_none();
    const Value& stop = call[call["stop"].is_none() ? "start" : "stop"];
    if (stop.is_none()) fail(ErrorCode::type_error, "the argument 'stop' is missing");
    const Value start = from_zero ? Value(Scalar::integer(0)) : call["start"];
    const Value step = call["step"].is_none() ? Value(Scalar::integer(1)) : call["step"];
    const auto is_number = [](const Value& value) {
        const auto* x = value.get<Expr>();
        return x != nullptr ? is_numeric(x->dtype()) : value.get<std::string>() == nullptr;
    };
    if (is_number(start) && is_number(stop) && is_number(step) &&
        is_numeric(call.dtype().value_or(DType::int64))) {
        return arange(start.to_scalar(), stop.to_scalar(), step.to_scalar(), call.dtype());
    }
    return time_range(start.to_tensor(), stop.to_tensor(), step.to_tensor(), call.dtype());
}

/// Rounds `samples` down. An end that is an integer may have more digits than a float64 keeps.
Expr whole_samples(const Expr& samples, const std::vector<Expr>& ends, DType dtype) {
    Expr whole = cast(op::floor(samples), dtype);
    for (const Expr& end : ends) {
        if (!is_integer(end.dtype()) || samples.dtype() != DType::float64) continue;
        whole = where(op::eq(samples, cast(end, DType::float64)), cast(end, dtype), whole);
    }
    return whole;
}

Value run_linspace(const Call& call) {
    const Expr start = call.tensor("start");
    const Expr stop = call.tensor("stop");
    const Expr samples = linspace(start, stop, call["num"].to_index(), call["endpoint"].to_bool());
    const DType dtype = call.dtype().value_or(samples.dtype());
    const Expr values =
        is_integer(dtype) ? whole_samples(samples, {stop, start}, dtype) : cast(samples, dtype);
    const Expr moved = move_axis(values, 0, call.axis("axis", values.rank()));
    if (!call["retstep"].to_bool()) return moved;
    const Index steps = samples.shape()[0] - (call["endpoint"].to_bool() ? 1 : 0);
    if (steps <= 0) return Value::tuple({moved, full({}, Scalar::floating(NAN))});
    // Halving first keeps the distance between the ends in range.
    const auto half = [&](const Expr& end) { return cast(end, samples.dtype()) * number(0.5); };
    return Value::tuple(
        {moved, (half(stop) - half(start)) / number(0.5 * static_cast<double>(steps))});
}

Value run_eye(const Call& call) {
    const Index rows = call["N"].to_index();
    const Index columns = call["M"].is_none() ? rows : call["M"].to_index();
    return cast(eye(rows, columns, call["k"].to_index()), call.dtype().value_or(DType::float64));
}

Value run_dense_load(const Call& call) {
    const Shape shape = call["shape"].to_shape();
    const Expr data = dense_array(call["data"], call.dtype().value_or(DType::float32));
    if (element_count(data.shape()) != element_count(shape)) {
        fail(ErrorCode::shape_mismatch, "the shape {} takes {} values, but there are {}",
             to_string(shape), element_count(shape), element_count(data.shape()));
    }
    return reshape(data, shape);
}

Value run_dense_arange(const Call& call) {
    const Expr values =
        spread(call["shape"].to_shape(), call["start"].to_scalar(), call["stop"].to_scalar());
    return cast(values, call.dtype().value_or(values.dtype()));
}

Value run_dense_concatenate(const Call& call) {
    const std::vector<Expr> parts = call["tensors"].to_tensors();
    if (parts.empty()) fail(ErrorCode::bad_request, "there are no tensors to join");
    const Expr joined = concatenate(parts, call.axis("axis", parts[0].rank()));
    return dense_array(joined, call.dtype());
}

}  // namespace

Family constructor_family() {
    std::vector<Operation> operations{
        {.name = "array",
         .aliases = {"tensor", "asarray", "asanyarray"},
         .signature = "data|object|a, dtype=None, *, copy=True, order=None, ndmin=0",
         .summary = "A dense tensor from a number, nested lists or another tensor.",
         .differentiable = true,
         .run = run_array},
        {.name = "zeros",
         .aliases = {"empty"},
         .signature = "shape, dtype=float64, order='C'",
         .summary = "A tensor of zeros.",
         .run = constant_of_shape(0, DType::float64)},
        {.name = "ones",
         .signature = "shape, dtype=float64, order='C'",
         .summary = "A tensor of ones.",
         .run = constant_of_shape(1, DType::float64)},
        {.name = "full",
         .aliases = {"Dense.constant"},
         .signature = "shape, fill_value|value, dtype=None, order='C'",
         .summary = "One value everywhere, by default in that value's dtype.",
         .run =
             [](const Call& call) {
                 return filled_with(call["shape"].to_shape(), call["fill_value"], call.dtype());
             }},
        {.name = "zeros_like",
         .aliases = {"empty_like", "Dense.zeros_like"},
         .signature = "x|a|tensor, dtype=None, order='K', *, shape=None",
         .summary = "Dense zeros in the shape and dtype of x.",
         .run = run_zeros_like},
        {.name = "ones_like",
         .aliases = {"Dense.ones_like"},
         .signature = "x|a|tensor, dtype=None, order='K', *, shape=None",
         .summary = "Ones in the shape and dtype of x.",
         .run = [](const Call& call) { return filled_like(call, Scalar::integer(1)); }},
        {.name = "full_like",
         .signature = "x|a, fill_value, dtype=None, order='K', *, shape=None",
         .summary = "One value everywhere, in the shape and dtype of x.",
         .run = [](const Call& call) { return filled_like(call, call["fill_value"]); }},
        {.name = "arange",
         .signature = "start=None, stop=None, step=1, dtype=None",
         .summary = "The values from start up to stop, a step apart; a lone argument is the stop.",
         .run = run_arange},
        {.name = "linspace",
         .signature = "start, stop, num=50, endpoint=True, retstep=False, dtype=None, axis=0",
         .summary = "num evenly spaced values from start to stop; with retstep, their spacing too.",
         .run = run_linspace},
        {.name = "eye",
         .signature = "N, M=None, k=0, dtype=float64, order='C'",
         .summary = "An N by M matrix with ones on the k-th diagonal.",
         .run = run_eye},
        {.name = "identity",
         .signature = "n, dtype=float64",
         .summary = "The n by n identity matrix.",
         .run =
             [](const Call& call) {
                 const Index n = call["n"].to_index();
                 return cast(eye(n, n), call.dtype().value_or(DType::float64));
             }},
        {.name = "Dense.zeros",
         .aliases = {"Dense.create"},
         .signature = "shape, dtype=float32",
         .summary = "A tensor of zeros, float32 by default.",
         .run = constant_of_shape(0, DType::float32)},
        {.name = "Dense.ones",
         .signature = "shape, dtype=float32",
         .summary = "A tensor of ones, float32 by default.",
         .run = constant_of_shape(1, DType::float32)},
        {.name = "Dense.load",
         .signature = "shape, data, dtype=float32",
         .summary = "A tensor from a flat list of its values in row-major order.",
         .run = run_dense_load},
        {.name = "Dense.arange",
         .signature = "shape, start, stop, dtype=None",
         .summary = "Fills the shape with evenly spaced values from start up to stop.",
         .run = run_dense_arange},
        {.name = "Dense.concatenate",
         .signature = "tensors, axis=0, dtype=None",
         .summary = "Joins tensors of either layout into a dense one.",
         .differentiable = true,
         .run = run_dense_concatenate},
    };
    return {"Constructors", std::move(operations)};
}

}  // namespace eindb

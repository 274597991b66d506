#include "core/ops/generate/random.h"

#include <cmath>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/scaling.h"
#include "core/ops/elementwise/typing.h"
#include "core/ops/gather.h"
#include "core/ops/order.h"
#include "core/ops/view.h"
#include "core/registry/families.h"

namespace eindb {
namespace {

std::uint64_t seed_value(const Value& seed) {
    const Scalar value = seed.to_scalar();
    if (is_inexact(value.dtype())) {
        fail(ErrorCode::type_error, "the seed must be an integer, not {}", to_string(value));
    }
    return value.to_uint64();
}

std::uint64_t seed_of(const Call& call) {
    return call["seed"].is_none() ? call.environment().next_seed() : seed_value(call["seed"]);
}

DType sample_dtype(const Call& call) {
    const DType dtype = call.dtype().value_or(DType::float64);
    if (!is_float(dtype)) {
        fail(ErrorCode::type_error, "the dtype must be a float, not {}; randint gives integers",
             to_string(dtype));
    }
    return dtype;
}

/// The `size` argument, or else the shape to which the distribution's `parameters` broadcast.
Shape sample_shape(const Value& size, const std::vector<Expr>& parameters = {}) {
    Shape shape;
    if (!size.is_none()) return size.to_indices();
    for (const Expr& parameter : parameters) shape = broadcast_shapes(shape, parameter.shape());
    return shape;
}

/// `rand(2, 3)` or `rand((2, 3))`.
Shape listed_shape(const Call& call) {
    const std::vector<Value>& extents = call["shape"].to_list();
    return extents.size() == 1 ? extents[0].to_indices() : call["shape"].to_indices();
}

Expr rescaled(const Expr& sample, const Expr& offset, const Expr& scale, DType dtype) {
    const auto fitted = [&](const Expr& parameter) {
        return broadcast_to(cast(parameter, DType::float64), sample.shape());
    };
    return cast(fitted(offset) + fitted(scale) * sample, dtype);
}

Expr uniform_between(const Call& call, const Value& size, const Expr& low, const Expr& high) {
    const DType dtype = sample_dtype(call);
    const Expr sample = random_uniform(sample_shape(size, {low, high}), dtype, seed_of(call));
    const Expr first = cast(low, DType::float64);
    const ScaledSpan span(first, cast(high, DType::float64));
    return cast(rescaled(sample, first * span.factor, span.length, DType::float64) / span.factor,
                dtype);
}

void check_deviation(double deviation) {
    if (deviation < 0) fail(ErrorCode::bad_request, "the deviation is negative: {}", deviation);
}

Expr normal_around(const Call& call, const Value& size, const Expr& mean, const Expr& deviation) {
    if (const auto constant = constant_value(deviation)) check_deviation(constant->real());
    const Expr sample = random_normal(sample_shape(size, {mean, deviation}), seed_of(call));
    return rescaled(sample, mean, deviation, sample_dtype(call));
}

Value run_truncated_normal(const Call& call) {
    const Shape shape = call["shape"].to_shape();
    const double mean = call["mean"].to_double();
    const double deviation = call["std"].to_double();
    check_deviation(deviation);
    const auto bound = [&](std::string_view name, double deviations) {
        return call[name].is_none() ? mean + deviations * deviation : call[name].to_double();
    };
    const double low = bound("minval", -2);
    const double high = bound("maxval", 2);
    if (!(low <= high)) fail(ErrorCode::bad_request, "minval {} is above maxval {}", low, high);
    if (deviation == 0 && low <= mean && mean <= high) {
        return full(shape, Scalar::floating(mean).cast(sample_dtype(call)));
    }
    const Expr sample = random_truncated_normal(shape, (low - mean) / deviation,
                                                (high - mean) / deviation, seed_of(call));
    // Scaling back can round a value to just outside the bounds.
    const Expr values = rescaled(sample, number(mean), number(deviation), DType::float64);
    const Expr clipped = op::minimum(op::maximum(values, number(low)), number(high));
    return cast(clipped, sample_dtype(call));
}

Value run_randint(const Call& call) {
    const bool from_zero = call["high"].is_none();
    const Index low = from_zero ? 0 : call["low"].to_index();
    const Index high = call[from_zero ? "low" : "high"].to_index();
    if (low >= high) fail(ErrorCode::bad_request, "low {} is not below high {}", low, high);
    const DType dtype = call.dtype().value_or(DType::int64);
    for (const Index end : {low, high - 1}) {
        if (is_inexact(dtype) || !holds_integer(dtype, Scalar::integer(end))) {
            fail(ErrorCode::type_error, "{} cannot hold the integer {}", to_string(dtype), end);
        }
    }
    const auto highest = static_cast<std::uint64_t>(high - 1) - static_cast<std::uint64_t>(low);
    const Expr sample = random_integers(sample_shape(call["size"]), highest, seed_of(call));
    return cast(cast(sample, DType::int64) + number(Scalar::integer(low)), dtype);
}

Value run_permutation(const Call& call) {
    const Expr x = call.tensor("x");
    const Index count = x.rank() == 0 ? call["x"].to_index() : x.shape()[0];
    const Expr order = argsort(random_integers({count}, ~std::uint64_t{0}, seed_of(call)), 0);
    return x.rank() == 0 ? order : take(x, order, 0);
}

}  // namespace

Family random_family() {
    std::vector<Operation> operations{
        {.name = "rand",
         .signature = "*shape, dtype=float64, seed=None",
         .summary = "Uniform random values in [0, 1).",
         .run =
             [](const Call& call) {
                 return random_uniform(listed_shape(call), sample_dtype(call), seed_of(call));
             }},
        {.name = "randn",
         .signature = "*shape, dtype=float64, seed=None",
         .summary = "Standard normal random values.",
         .run =
             [](const Call& call) {
                 return cast(random_normal(listed_shape(call), seed_of(call)), sample_dtype(call));
             }},
        {.name = "random",
         .aliases = {"random_sample"},
         .signature = "size=None, dtype=float64, seed=None",
         .summary = "As rand, with the shape as one argument.",
         .run =
             [](const Call& call) {
                 return random_uniform(sample_shape(call["size"]), sample_dtype(call),
                                       seed_of(call));
             }},
        {.name = "standard_normal",
         .signature = "size=None, dtype=float64, seed=None",
         .summary = "As randn, with the shape as one argument.",
         .run =
             [](const Call& call) {
                 return cast(random_normal(sample_shape(call["size"]), seed_of(call)),
                             sample_dtype(call));
             }},
        {.name = "uniform",
         .signature = "low=0.0, high=1.0, size=None, dtype=float64, seed=None",
         .summary = "Uniform random values from low up to high.",
         .run =
             [](const Call& call) {
                 return uniform_between(call, call["size"], call.tensor("low"),
                                        call.tensor("high"));
             }},
        {.name = "normal",
         .signature = "loc=0.0, scale=1.0, size=None, dtype=float64, seed=None",
         .summary = "Normal random values with mean loc and standard deviation scale.",
         .run =
             [](const Call& call) {
                 return normal_around(call, call["size"], call.tensor("loc"), call.tensor("scale"));
             }},
        {.name = "randint",
         .signature = "low, high=None, size=None, dtype=int64, seed=None",
         .summary = "Random integers from low up to high; a lone bound is the high one.",
         .run = run_randint},
        {.name = "permutation",
         .signature = "x, *, seed=None",
         .summary = "The rows of x, or the integers below x, in random order.",
         .run = run_permutation},
        {.name = "seed",
         .signature = "seed",
         .summary = "Makes the program's later random values follow from this seed alone.",
         .run =
             [](const Call& call) {
                 call.environment().reseed(seed_value(call["seed"]));
                 return Value();
             }},
        {.name = "Dense.random_uniform",
         .signature = "shape, minval=0, maxval=1, dtype=float64, seed=None",
         .summary = "Uniform random values from minval up to maxval.",
         .run =
             [](const Call& call) {
                 return uniform_between(call, call["shape"], call.tensor("minval"),
                                        call.tensor("maxval"));
             }},
        {.name = "Dense.random_normal",
         .signature = "shape, mean=0, std=1, dtype=float64, seed=None",
         .summary = "Normal random values.",
         .run =
             [](const Call& call) {
                 return normal_around(call, call["shape"], call.tensor("mean"), call.tensor("std"));
             }},
        {.name = "Dense.truncated_normal",
         .signature = "shape, mean=0, std=1, minval=None, maxval=None, dtype=float64, seed=None",
         .summary = "Normal random values within bounds, by default two deviations off the mean.",
         .run = run_truncated_normal},
    };
    return {"Random values", std::move(operations)};
}

}  // namespace eindb

#include "core/ops/generate/random.h"

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/float_limits.h"
#include "core/ops/generate/generated.h"

namespace eindb {

Expr random_uniform(const Shape& shape, DType dtype, std::uint64_t seed) {
    if (!is_float(dtype)) {
        fail(ErrorCode::type_error, "the dtype must be a float, not {}", to_string(dtype));
    }
    const int bits = significand_bits(dtype);
    return cast(
        generated("random uniform", DType::float64, shape, 4, dense::uniform_draws(bits, seed)),
        dtype);
}

Expr random_normal(const Shape& shape, std::uint64_t seed) {
    return generated("random normal", DType::float64, shape, 100, dense::normal_draws(seed));
}

Expr random_truncated_normal(const Shape& shape, double low, double high, std::uint64_t seed) {
    constexpr double far = 1e300;
    if (!(low <= high && low < far && high > -far)) {
        fail(ErrorCode::bad_request, "no value lies from {} to {} deviations off the mean", low,
             high);
    }
    return generated("random truncated normal", DType::float64, shape, 200,
                     dense::truncated_normal_draws(low, high, seed));
}

Expr random_integers(const Shape& shape, std::uint64_t highest, std::uint64_t seed) {
    return generated("random integers", DType::uint64, shape, 20,
                     dense::integer_draws(highest, seed));
}

}  // namespace eindb

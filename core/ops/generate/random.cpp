#include "core/ops/generate/random.h"

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/float_limits.h"
#include "core/ops/generate/generated.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/mapped.h"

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

Expr random_log_gamma(const Shape& shape, const Expr& k, std::uint64_t seed) {
    return map_elements("random gamma", {iota(shape), cast(k, DType::float64)}, DType::float64,
                        dense::log_gamma_draws(seed));
}

Expr random_poisson(const Shape& shape, const Expr& mean, std::uint64_t seed) {
    return map_elements("random Poisson", {iota(shape), cast(mean, DType::float64)}, DType::float64,
                        dense::poisson_draws(seed));
}

Expr random_binomial(const Shape& shape, const Expr& trials, const Expr& chance,
                     std::uint64_t seed) {
    return map_elements("random binomial",
                        {iota(shape), cast(trials, DType::float64), cast(chance, DType::float64)},
                        DType::float64, dense::binomial_draws(seed));
}

}  // namespace eindb

// Transcendental functions on float32 and float64.

#include <algorithm>
#include <limits>
#include <numbers>

#define EINDB_EXTRA_TARGETS HWY_AVX3
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/math_simd.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/loops-inl.h"
#include "core/kernels/sleef-inl.h"
#include "core/kernels/widened-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Makes kernels of a function of one or two whole vectors.
template <class Function, std::size_t arity>
struct VectorLoops {
    template <class T>
    static HWY_INLINE void step(const T* a, const T* b, T* out) {
        const sleef::Tag<T> tag;
        if constexpr (arity == 1) {
            hn::StoreU(Function{}(hn::LoadU(tag, a)), tag, out);
        } else {
            hn::StoreU(Function{}(hn::LoadU(tag, a), hn::LoadU(tag, b)), tag, out);
        }
    }

    template <class T>
    static HWY_FLATTEN void run(const void* const* operands, void* results, std::size_t count) {
        constexpr std::size_t lanes = hn::MaxLanes(sleef::Tag<T>{});
        const auto* a = static_cast<const T*>(operands[0]);
        const auto* b = static_cast<const T*>(operands[arity - 1]);
        auto* out = static_cast<T*>(results);
        std::size_t done = 0;
        for (; done + lanes <= count; done += lanes) step(a + done, b + done, out + done);
        if (done == count) return;

        // The tail is padded to a vector, so that a value never depends on where it stands.
        std::array<T, lanes> last_a{};
        std::array<T, lanes> last_b{};
        std::copy(a + done, a + count, last_a.begin());
        std::copy(b + done, b + count, last_b.begin());
        step(last_a.data(), last_b.data(), last_a.data());
        std::copy_n(last_a.begin(), count - done, out + done);
    }

    template <class T>
    static constexpr Kernel of() {
        return &run<T>;
    }
};

template <std::size_t arity = 1, class Function>
constexpr KernelRow vector_row(std::string_view name, Function /*function*/) {
    return make_row<floats, VectorLoops<Function, arity>>(name);
}

template <class V>
HWY_INLINE V splat(V /*like*/, double value) {
    return hn::Set(hn::DFromV<V>{}, static_cast<sleef::Lane<V>>(value));
}

// SLEEF overflows early in a few functions, and loses the smallest denormals in others. Those rare
// lanes go to the C library.

template <class V>
HWY_INLINE auto is_beyond(V x, double limit) {
    return hn::Gt(hn::Abs(x), splat(x, limit));
}

/// Whether e^|x| is close to overflow.
template <class V>
HWY_INLINE auto is_large_exponent(V x) {
    return is_beyond(x, sizeof(sleef::Lane<V>) == sizeof(float) ? 88 : 709);
}

/// Whether the square of a float32 is close to overflow.
template <class V>
HWY_INLINE auto is_huge(V x) {
    return is_beyond(x, 1e18);
}

template <class V, class Mask, class Exact, class... Arguments>
HWY_INLINE V mended(V fast, Mask is_doubtful, Exact exact, Arguments... arguments) {
    if (HWY_LIKELY(hn::AllFalse(hn::DFromV<V>{}, is_doubtful))) return fast;
    return hn::IfThenElse(is_doubtful, sleef::by_lane(exact, arguments...), fast);
}

/// For a function that is `x` itself near zero.
template <class V>
HWY_INLINE V keeping_denormals(V fast, V x) {
    const V smallest_normal = splat(x, std::numeric_limits<sleef::Lane<V>>::min());
    return hn::IfThenElse(hn::Lt(hn::Abs(x), smallest_normal), x, fast);
}

constexpr auto log1p = [](auto x) HWY_ATTR {
    const auto fast = keeping_denormals(sleef::log1p(x), x);
    return mended(fast, is_huge(x), [](auto lane) { return std::log1p(lane); }, x);
};
constexpr auto sinh = [](auto x) HWY_ATTR {
    return mended(
        sleef::sinh(x), is_large_exponent(x), [](auto lane) { return std::sinh(lane); }, x);
};
constexpr auto cosh = [](auto x) HWY_ATTR {
    return mended(
        sleef::cosh(x), is_large_exponent(x), [](auto lane) { return std::cosh(lane); }, x);
};
constexpr auto asinh = [](auto x) HWY_ATTR {
    const auto fast = keeping_denormals(sleef::asinh(x), x);
    return mended(fast, is_huge(x), [](auto lane) { return std::asinh(lane); }, x);
};
constexpr auto acosh = [](auto x) HWY_ATTR {
    return mended(sleef::acosh(x), is_huge(x), [](auto lane) { return std::acosh(lane); }, x);
};

template <class V>
HWY_INLINE V general_power(V x, V y) {
    const V fast = sleef::pow(x, y);
    return mended(fast, hn::IsInf(fast), [](auto a, auto b) { return std::pow(a, b); }, x, y);
}

/// `x` to the whole powers `y`, which are not zero, and go as far as `most` either way. The product
/// keeps what rounding takes from it, so that in effect it is rounded once.
template <bool all_alike, class V>
HWY_INLINE V whole_power(V x, V y, int most) {
    const hn::DFromV<V> tag;
    const V one = splat(x, 1);
    V product = x;
    V error = hn::Zero(tag);
    for (int factors = 1; factors < most; ++factors) {
        const V factor = all_alike ? x : hn::IfThenElse(is_beyond(y, factors), x, one);
        const V next = hn::Mul(product, factor);
        error = hn::MulAdd(error, factor, hn::MulSub(product, factor, next));
        product = next;
    }
    // Near the ends of the range, the error underflows or the product overflows early.
    constexpr double limit = sizeof(sleef::Lane<V>) == sizeof(float) ? 0x1p96 : 0x1p960;
    const auto is_safe = hn::AndNot(is_beyond(product, limit), is_beyond(product, 1 / limit));
    if (!all_alike || hn::GetLane(y) < 0) {
        const auto inverts = hn::Lt(y, hn::Zero(tag));
        const V inverse = hn::Div(one, product);
        const V remainder = hn::NegMulAdd(inverse, error, hn::NegMulAdd(inverse, product, one));
        error = hn::IfThenElse(inverts, hn::Mul(inverse, remainder), error);
        product = hn::IfThenElse(inverts, inverse, product);
    }
    if (HWY_LIKELY(hn::AllTrue(tag, is_safe))) return hn::Add(product, error);

    // The products of zeros, infinities and NaN are right too, and such values are common.
    const V power = hn::IfThenElse(is_safe, hn::Add(product, error), product);
    const auto is_extreme = hn::AndNot(is_safe, hn::And(is_beyond(x, 0), hn::IsFinite(x)));
    if (hn::AllFalse(tag, is_extreme)) return power;
    return hn::IfThenElse(is_extreme, general_power(x, y), power);
}

/// Small whole powers are products. A lane has the same result whatever its neighbours hold.
template <class V>
HWY_INLINE V pow(V x, V y) {
    if (!HWY_NATIVE_FMA) return general_power(x, y);
    constexpr int most_factors = 16;
    const hn::DFromV<V> tag;
    if (const auto first = hn::GetLane(y); std::abs(first) <= most_factors) {
        const auto exponent = static_cast<int>(first);
        if (exponent != 0 && hn::AllTrue(tag, hn::Eq(y, splat(x, exponent))))
            return whole_power<true>(x, y, std::abs(exponent));
    }
    const auto is_whole = hn::And(hn::Eq(y, hn::Floor(y)), is_beyond(y, 0));
    const auto is_product = hn::AndNot(is_beyond(y, most_factors), is_whole);
    if (hn::AllFalse(tag, is_product)) return general_power(x, y);
    const V products = whole_power<false>(x, y, most_factors);
    if (hn::AllTrue(tag, is_product)) return products;
    return hn::IfThenElse(is_product, products, general_power(x, y));
}

/// `row`, with a kernel of widened-inl.h where the processor suits that.
constexpr KernelRow with_float32(KernelRow row, Kernel kernel) {
    if (HWY_NATIVE_FMA) row.kernels[static_cast<std::size_t>(DType::float32)] = kernel;
    return row;
}

/// e^-|x|, which cannot overflow.
template <class V>
HWY_INLINE V decay(V x) {
    return sleef::exp(hn::Neg(hn::Abs(x)));
}

constexpr auto sigmoid = [](auto x) HWY_ATTR {
    const auto one = splat(x, 1);
    const auto small = decay(x);
    return hn::Div(hn::IfThenElse(hn::Lt(x, splat(x, 0)), small, one), hn::Add(one, small));
};

constexpr auto logaddexp = [](auto a, auto b) HWY_ATTR {
    const auto excess = sleef::log1p(decay(hn::Sub(a, b)));
    // Equal infinities have no difference.
    return hn::Add(hn::IfThenElse(hn::Gt(a, b), a, b),
                   hn::IfThenElse(hn::Eq(a, b), splat(a, std::numbers::ln2), excess));
};

/// SLEEF's own works in pairs of floats, and takes several times as long as this does in doubles.
constexpr auto float32_erf = [](float x) HWY_ATTR {
    // A Chebyshev fit to erf(x) / x in powers of x^2 / 8 - 1, within 2e-9. Past 4, erf rounds to 1.
    constexpr std::array fit{
        -0.0002140075961786305, 0.000586087578569288,   -0.00046020991194737867,
        0.0006571006764351354,  -0.0026799196811973444, 0.005513123095993183,
        -0.008591357041600156,  0.013961031297118991,   -0.022456478777355605,
        0.03319298713068128,    -0.045774949131802425,  0.059861883022531606,
        -0.07472582373365205,   0.0902113381852612,     -0.10771060909087235,
        0.13167503328124464,    -0.17657622960729358,   0.3535309961283657};
    const float raised = x < -4 ? -4 : x;
    const double wide = raised > 4 ? 4 : raised;
    const double u = wide * wide / 8 - 1;
    double sum = fit[0];
#pragma GCC unroll 32
    for (std::size_t i = 1; i < fit.size(); ++i)
        sum = HWY_NATIVE_FMA ? __builtin_fma(sum, u, fit[i]) : sum * u + fit[i];
    return static_cast<float>(wide * sum);
};

constexpr KernelRow erf_row() {
    KernelRow both = vector_row("erf", [](auto x) HWY_ATTR { return sleef::erf(x); });
    both.kernels[static_cast<std::size_t>(DType::float32)] =
        loop_over<decltype(float32_erf), float>();
    return both;
}

constexpr std::array table{
    vector_row("exp", [](auto x) HWY_ATTR { return sleef::exp(x); }),
    vector_row("expm1", [](auto x) HWY_ATTR { return sleef::expm1(x); }),
    vector_row("log", [](auto x) HWY_ATTR { return sleef::log(x); }),
    vector_row("log1p", log1p),
    vector_row("log2", [](auto x) HWY_ATTR { return sleef::log2(x); }),
    vector_row("log10", [](auto x) HWY_ATTR { return sleef::log10(x); }),
    with_float32(vector_row("sin", [](auto x) HWY_ATTR { return sleef::sin(x); }), widened::sin),
    with_float32(vector_row("cos", [](auto x) HWY_ATTR { return sleef::cos(x); }), widened::cos),
    vector_row("tan", [](auto x) HWY_ATTR { return keeping_denormals(sleef::tan(x), x); }),
    vector_row("asin", [](auto x) HWY_ATTR { return sleef::asin(x); }),
    vector_row("acos", [](auto x) HWY_ATTR { return sleef::acos(x); }),
    vector_row("atan", [](auto x) HWY_ATTR { return sleef::atan(x); }),
    vector_row("sinh", sinh),
    vector_row("cosh", cosh),
    with_float32(vector_row("tanh", [](auto x) HWY_ATTR { return sleef::tanh(x); }), widened::tanh),
    vector_row("asinh", asinh),
    vector_row("acosh", acosh),
    vector_row("atanh", [](auto x) HWY_ATTR { return sleef::atanh(x); }),
    vector_row("cbrt", [](auto x) HWY_ATTR { return sleef::cbrt(x); }),
    erf_row(),
    vector_row("sigmoid", sigmoid),
    vector_row("softplus", [](auto x) HWY_ATTR { return logaddexp(x, splat(x, 0)); }),
    vector_row<2>("logaddexp", logaddexp),
    vector_row<2>("atan2", [](auto y, auto x) HWY_ATTR { return sleef::atan2(y, x); }),
    vector_row<2>("pow", [](auto x, auto y) HWY_ATTR { return pow(x, y); }),
    row<floats>("hypot", [](auto a, auto b) { return std::hypot(a, b); }),
};

}  // namespace

KernelTable math_table() { return table; }

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace eindb {

HWY_EXPORT(math_table);

KernelTable math_kernels() { return HWY_DYNAMIC_DISPATCH(math_table)(); }

}  // namespace eindb
#endif

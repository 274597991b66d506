// Transcendental functions on float32 and float64.

#include <algorithm>
#include <numbers>

#define EINDB_EXTRA_TARGETS HWY_AVX3
#include "core/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/math_simd.cpp"
#include <hwy/foreach_target.h>

#include "core/kernels/loops-inl.h"
#include "core/kernels/sleef-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Makes kernels of a function of one or two whole vectors.
template <class Function, std::size_t arity>
struct VectorLoops {
    template <class T>
    static HWY_INLINE void step(const T* a, const T* b, T* out) {
        const hn::ScalableTag<T> tag;
        if constexpr (arity == 1) {
            hn::StoreU(Function{}(hn::LoadU(tag, a)), tag, out);
        } else {
            hn::StoreU(Function{}(hn::LoadU(tag, a), hn::LoadU(tag, b)), tag, out);
        }
    }

    template <class T>
    static void run(const void* const* operands, void* results, std::size_t count) {
        constexpr std::size_t lanes = hn::MaxLanes(hn::ScalableTag<T>{});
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

/// SLEEF overflows early in a few functions. Where `x` is beyond `limit`, `exact` replaces `fast`.
template <class V, class Exact>
HWY_INLINE V mended(V fast, V x, double limit, Exact exact) {
    const auto beyond = hn::Gt(hn::Abs(x), splat(x, limit));
    if (HWY_LIKELY(hn::AllFalse(hn::DFromV<V>{}, beyond))) return fast;
    return hn::IfThenElse(beyond, sleef::by_lane(exact, x), fast);
}

/// A little below where e^x overflows.
template <class V>
constexpr double exponent_limit = sizeof(sleef::Lane<V>) == sizeof(float) ? 88 : 709;
/// Below where the square of a float32 overflows.
constexpr double square_limit = 1e18;

constexpr auto log1p = [](auto x) HWY_ATTR {
    return mended(sleef::log1p(x), x, square_limit, [](auto lane) { return std::log1p(lane); });
};
constexpr auto sinh = []<class V>(V x) HWY_ATTR {
    return mended(sleef::sinh(x), x, exponent_limit<V>, [](auto lane) { return std::sinh(lane); });
};
constexpr auto cosh = []<class V>(V x) HWY_ATTR {
    return mended(sleef::cosh(x), x, exponent_limit<V>, [](auto lane) { return std::cosh(lane); });
};
constexpr auto asinh = [](auto x) HWY_ATTR {
    return mended(sleef::asinh(x), x, square_limit, [](auto lane) { return std::asinh(lane); });
};
constexpr auto acosh = [](auto x) HWY_ATTR {
    return mended(sleef::acosh(x), x, square_limit, [](auto lane) { return std::acosh(lane); });
};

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

constexpr std::array table{
    vector_row("exp", [](auto x) HWY_ATTR { return sleef::exp(x); }),
    vector_row("expm1", [](auto x) HWY_ATTR { return sleef::expm1(x); }),
    vector_row("log", [](auto x) HWY_ATTR { return sleef::log(x); }),
    vector_row("log1p", log1p),
    vector_row("log2", [](auto x) HWY_ATTR { return sleef::log2(x); }),
    vector_row("log10", [](auto x) HWY_ATTR { return sleef::log10(x); }),
    vector_row("sin", [](auto x) HWY_ATTR { return sleef::sin(x); }),
    vector_row("cos", [](auto x) HWY_ATTR { return sleef::cos(x); }),
    vector_row("tan", [](auto x) HWY_ATTR { return sleef::tan(x); }),
    vector_row("asin", [](auto x) HWY_ATTR { return sleef::asin(x); }),
    vector_row("acos", [](auto x) HWY_ATTR { return sleef::acos(x); }),
    vector_row("atan", [](auto x) HWY_ATTR { return sleef::atan(x); }),
    vector_row("sinh", sinh),
    vector_row("cosh", cosh),
    vector_row("tanh", [](auto x) HWY_ATTR { return sleef::tanh(x); }),
    vector_row("asinh", asinh),
    vector_row("acosh", acosh),
    vector_row("atanh", [](auto x) HWY_ATTR { return sleef::atanh(x); }),
    vector_row("sigmoid", sigmoid),
    vector_row("softplus", [](auto x) HWY_ATTR { return logaddexp(x, splat(x, 0)); }),
    vector_row<2>("logaddexp", logaddexp),
    vector_row<2>("atan2", [](auto y, auto x) HWY_ATTR { return sleef::atan2(y, x); }),
    vector_row<2>("pow", [](auto x, auto y) HWY_ATTR { return sleef::pow(x, y); }),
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

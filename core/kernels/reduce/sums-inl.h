// The kernels of sums and products. Highway includes this once for each instruction set.
#if defined(EINDB_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_SUMS_INL_H
#undef EINDB_SUMS_INL_H
#else
#define EINDB_SUMS_INL_H
#endif

#include <cmath>

#include "core/base/element.h"
#include "core/kernels/complex.h"
#include "core/kernels/reduce/fold-inl.h"
#include "core/kernels/reduce/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// What products and sums of `T` are computed in. Integers wrap.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t,
                                std::conditional_t<ComplexElement<T>, Complex128, double>>;

/// A sum that keeps what rounding took from it (Knuth's two-sum).
template <class T>
struct Compensated {
    T sum{};
    T error{};
};

template <class T>
HWY_INLINE void add_to(Compensated<T>& total, T term) {
    const T sum = total.sum + term;
    const T taken = sum - total.sum;
    total.error += (total.sum - (sum - taken)) + (term - taken);
    total.sum = sum;
}
template <class T>
HWY_INLINE void add_to(Compensated<T>& total, const Compensated<T>& other) {
    add_to(total, other.sum);
    total.error += other.error;
}
template <class T>
HWY_INLINE void add_to(T& total, T term) {
    total += term;
}

/// The error means nothing once the sum has overflowed.
HWY_INLINE double corrected(double sum, double error) {
    return std::isfinite(error) ? sum + error : sum;
}
HWY_INLINE double value_of(const Compensated<double>& total) {
    return corrected(total.sum, total.error);
}
HWY_INLINE Complex128 value_of(const Compensated<Complex128>& total) {
    return {corrected(total.sum.real(), total.error.real()),
            corrected(total.sum.imag(), total.error.imag())};
}
template <class T>
HWY_INLINE T value_of(T total) {
    return total;
}

/// Whether a block is one column, so short that a fold would not pay for itself.
HWY_INLINE bool is_short_run(const DenseRows& block) {
    return block.width == 1 && block.stride == 1 && block.rows <= 4096;
}

/// Sums floats raised to `power`. Double precision has digits to spare, so they need no tree.
template <int power>
HWY_INLINE double sum_of_run(const float* x, Index count) {
    const hn::CappedTag<double, 4> wide;
    const hn::Rebind<float, decltype(wide)> narrow;
    const auto lanes = static_cast<Index>(hn::Lanes(wide));
    const auto term = [&](Index i) HWY_ATTR {
        const auto value = hn::PromoteTo(wide, hn::LoadU(narrow, x + i));
        return power == 1 ? value : hn::Mul(value, value);
    };
    auto even = hn::Zero(wide);
    auto odd = even;
    Index i = 0;
    for (; i + 4 * lanes <= count; i += 4 * lanes) {
        // Runs mostly follow one another, and the processor does not prefetch across pages.
        __builtin_prefetch(x + i + 768);
        even = hn::Add(even, hn::Add(term(i), term(i + lanes)));
        odd = hn::Add(odd, hn::Add(term(i + 2 * lanes), term(i + 3 * lanes)));
    }
    double sum = hn::GetLane(hn::SumOfLanes(wide, hn::Add(even, odd)));
    for (; i < count; ++i) sum += power == 1 ? x[i] : double{x[i]} * x[i];
    return sum;
}

template <class T>
struct Sum {
    using Element = T;
    /// A block of short integers cannot overflow 32 bits.
    using Partial = std::conditional_t<sizeof(T) <= 2, std::int32_t, Wide<T>>;
    /// Single precision needs no compensation, since it is summed in double.
    using State = std::conditional_t<std::is_same_v<T, double> || std::is_same_v<T, Complex128>,
                                     Compensated<T>, Wide<T>>;
    static constexpr bool centred = false;
    static constexpr Partial identity{};
    static constexpr State empty{};

    static HWY_INLINE Partial join(Partial a, Partial b) { return a + b; }
    static HWY_INLINE void merge(State& into, const State& from) { add_to(into, from); }

    static void absorb(const DenseRows& block, State* states) {
        if constexpr (std::is_same_v<T, float>) {
            if (is_short_run(block)) {
                return add_to(*states, sum_of_run<1>(block.elements<float>(), block.rows));
            }
        }
        Columns<Partial> sums;
        fold<Sum>(block, sums.data());
        for (Index i = 0; i < block.width; ++i) add_to(states[i], static_cast<Wide<T>>(sums[i]));
    }

    static HWY_INLINE void take(State& state, T x, Index /*position*/) {
        add_to(state, static_cast<Wide<T>>(x));
    }

    static HWY_INLINE auto result(const State& state, double divisor) {
        if constexpr (std::is_integral_v<T>) {
            return state;
        } else {
            return static_cast<T>(value_of(state) / divisor);
        }
    }
};

/// A sum of floats that stays in double precision.
struct UnroundedSum : Sum<float> {
    static HWY_INLINE double result(double sum, double /*divisor*/) { return sum; }
};

/// Sums the squares of the elements.
template <class T>
struct SquareTerms : Sum<T> {
    static HWY_INLINE double lift(T x) { return double{x} * x; }
};

template <class T>
struct Squares : Sum<T> {
    static void absorb(const DenseRows& block, typename Sum<T>::State* states) {
        if constexpr (std::is_same_v<T, float>) {
            if (is_short_run(block)) {
                return add_to(*states, sum_of_run<2>(block.elements<float>(), block.rows));
            }
        }
        Columns<double> sums;
        fold<SquareTerms<T>>(block, sums.data());
        for (Index i = 0; i < block.width; ++i) add_to(states[i], sums[i]);
    }

    static HWY_INLINE void take(typename Sum<T>::State& state, T x, Index /*position*/) {
        add_to(state, double{x} * x);
    }
};

/// The Euclidean length of floats, whose squares all fit a double.
struct FloatLength : Squares<float> {
    static HWY_INLINE float result(double squares, double /*divisor*/) {
        return static_cast<float>(std::sqrt(squares));
    }
};

template <class T>
struct Product {
    using Element = T;
    using Partial = Wide<T>;
    static constexpr bool centred = false;
    static constexpr Partial identity = 1;

    static HWY_INLINE Partial join(Partial a, Partial b) {
        if constexpr (ComplexElement<T>) {
            return plain_product(a, b);
        } else {
            return a * b;
        }
    }
};

template <class T>
const Reducer* sum_reducers(std::string_view name) {
    if (name == "sum") return &Kernels<Sum<T>, Summands::elements>::reducer;
    if constexpr (std::is_same_v<T, float>) {
        if (name == "unrounded sum") return &Kernels<UnroundedSum, Summands::elements>::reducer;
    }
    if constexpr (!std::is_integral_v<T> || sizeof(T) == 8) {
        using Factor = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
        if (name == "prod") return &Kernels<Plain<Product<Factor>>>::reducer;
    }
    return nullptr;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

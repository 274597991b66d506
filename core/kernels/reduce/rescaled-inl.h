// Carries a statistic over the whole range of float64. A block is first taken as it is. Only a
// column whose partial came near to overflow or underflow is taken again, in a unit that is a power
// of two. Highway includes this once for each instruction set.
#if defined(EINDB_RESCALED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_RESCALED_INL_H
#undef EINDB_RESCALED_INL_H
#else
#define EINDB_RESCALED_INL_H
#endif

#include <cmath>
#include <utility>

#include "core/kernels/reduce/extremes-inl.h"
#include "core/kernels/reduce/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

enum class Nans : std::uint8_t { kept, skipped };

template <Nans nans, class T>
HWY_INLINE bool is_skipped(T x) {
    return nans == Nans::skipped && holds_nan(x);
}

/// Within a factor of two of the absolute value, and quicker to find.
template <class T>
HWY_INLINE double rough_size(T x) {
    if constexpr (ComplexElement<T>) {
        return std::abs(x.real()) + std::abs(x.imag());
    } else {
        return std::abs(x);
    }
}

template <class T>
struct NanCount : Sum<double> {
    using Element = T;
    static HWY_INLINE double lift(T x) { return holds_nan(x) ? 1 : 0; }
};

template <class T, Nans nans>
struct LargestSize : Extreme<double, End::highest> {
    using Element = T;
    static HWY_INLINE double lift(T x) { return rough_size(is_skipped<nans>(x) ? T{} : x); }
};

/// Elements that lie `stride` apart, each multiplied by `factor`.
template <class T>
struct ScaledRun {
    const T* first;
    Index count;
    Index stride;
    double factor;

    HWY_INLINE Wide<T> operator[](Index i) const {
        return static_cast<Wide<T>>(first[i * stride]) * factor;
    }
};

/// Makes a reduction of a statistic, which has these members:
/// - `Partial`, with a `merge`, a `result`, and a `scale` that acts as if on each element;
/// - `Block`, which has a partial for each column, and `of_run`, which gives one for a run;
/// - the `size` of a partial, which is safe from `least_size` to `most_size`;
/// - `large_unit`, in which the largest elements are safe, as the smallest are in its reciprocal.
template <class Statistic>
struct Rescaled {
    static constexpr Nans nans = Statistic::nans;
    using Element = typename Statistic::Element;
    using Partial = typename Statistic::Partial;
    struct State {
        Partial partial;
        double unit;
        double skipped;
    };
    static constexpr State empty{{}, 1, 0};
    /// Single precision is always safe, since it is summed in double.
    static constexpr bool is_double = std::is_same_v<Element, Wide<Element>>;

    static HWY_INLINE bool is_safe(const Partial& partial) {
        const double size = Statistic::size(partial);
        return !is_double || (size >= Statistic::least_size && size <= Statistic::most_size);
    }

    static HWY_INLINE void share_unit(State& fine, State& coarse) {
        if (Statistic::size(coarse.partial) != 0) {
            Statistic::scale(fine.partial, fine.unit / coarse.unit);
            fine.unit = coarse.unit;
        }
        coarse.unit = fine.unit;
    }

    static HWY_INLINE void merge(State& into, State from) {
        if (is_double && HWY_UNLIKELY(into.unit != from.unit)) {
            into.unit < from.unit ? share_unit(into, from) : share_unit(from, into);
        }
        Statistic::merge(into.partial, from.partial);
        if constexpr (nans == Nans::skipped) into.skipped += from.skipped;
    }

    /// Takes again a run whose partial is not safe, unless zeros or a NaN explain that.
    static HWY_INLINE void retake(State& found, ScaledRun<Element> run, double largest) {
        if (!(largest > 0)) return;
        found.unit = largest > 1 ? Statistic::large_unit : 1 / Statistic::large_unit;
        run.factor = 1 / found.unit;
        found.partial = Statistic::of_run(run);
    }

    static void absorb(const DenseRows& block, State* states) {
        Columns<double> skipped;
        if constexpr (nans == Nans::skipped) fold<NanCount<Element>>(block, skipped.data());
        typename Statistic::Block partials(block, skipped.data());
        Columns<double> largest;
        bool knows_largest = false;
        for (Index i = 0; i < block.width; ++i) {
            State found{partials[i], 1, nans == Nans::skipped ? skipped[i] : 0};
            if (HWY_UNLIKELY(!is_safe(found.partial))) {
                if (!std::exchange(knows_largest, true)) {
                    fold<LargestSize<Element, nans>>(block, largest.data());
                }
                retake(found, {block.elements<Element>() + i, block.rows, block.stride, 1},
                       largest[i]);
            }
            merge(states[i], found);
        }
    }

    static HWY_INLINE void take_run(State& state, const Element* x, Index count) {
        const ScaledRun<Element> run{x, count, 1, 1};
        State found{Statistic::of_run(run), 1, 0};
        for (Index i = 0; i < count; ++i) found.skipped += is_skipped<nans>(x[i]) ? 1 : 0;
        if (!is_safe(found.partial)) {
            using Largest = LargestSize<Element, nans>;
            double largest = 0;
            for (Index i = 0; i < count; ++i) largest = Largest::join(largest, Largest::lift(x[i]));
            retake(found, run, largest);
        }
        merge(state, found);
    }

    static HWY_INLINE void take_zeros(State& state, double count)
        requires requires { Statistic::of_zeros(0.0); }
    {
        merge(state, {Statistic::of_zeros(count), 1, 0});
    }

    static HWY_INLINE Element result(const State& state, double divisor) {
        const double left = divisor - state.skipped;
        if (nans == Nans::skipped && left <= 0) return static_cast<Element>(NAN);
        return static_cast<Element>(Statistic::result(state.partial, left, state.unit));
    }
};

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// The kernels that find the lowest or highest element, or its position. Highway includes this once
// for each instruction set.
#if defined(EINDB_EXTREMES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_EXTREMES_INL_H
#undef EINDB_EXTREMES_INL_H
#else
#define EINDB_EXTREMES_INL_H
#endif

#include <cmath>
#include <limits>

#include "core/base/element.h"
#include "core/kernels/complex.h"
#include "core/kernels/reduce/fold-inl.h"
#include "core/kernels/reduce/kernels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

template <class T>
HWY_INLINE bool holds_nan(T x) {
    if constexpr (ComplexElement<T>) return has_nan(x);
    if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
    return false;
}

enum class End : std::uint8_t { lowest, highest };

template <class T>
constexpr T far_from(End end) {
    using Limits = std::numeric_limits<T>;
    if constexpr (ComplexElement<T>) {
        const auto part = far_from<typename T::value_type>(end);
        return {part, part};
    } else if constexpr (Limits::has_infinity) {
        return end == End::lowest ? Limits::infinity() : -Limits::infinity();
    } else {
        return end == End::lowest ? Limits::max() : Limits::min();
    }
}

/// Finds the lowest or the highest element. A NaN beats all else.
template <class T, End end>
struct Extreme {
    using Element = T;
    using Partial = T;
    static constexpr bool centred = false;
    static constexpr T identity = far_from<T>(end);

    static HWY_INLINE bool is_beyond(T a, T b) {
        if constexpr (ComplexElement<T>) {
            return end == End::lowest ? precedes(a, b) : precedes(b, a);
        } else {
            return end == End::lowest ? a < b : a > b;
        }
    }
    static HWY_INLINE bool beats(T a, T b) {
        return is_beyond(a, b) || (holds_nan(a) && !holds_nan(b));
    }

    static HWY_INLINE T join(T a, T b) {
        if constexpr (ComplexElement<T>) {
            return beats(b, a) ? b : a;
        } else {
            const T unless_a_is_nan = is_beyond(a, b) ? a : b;
            return holds_nan(a) ? a : unless_a_is_nan;
        }
    }
};

/// The lowest of some bools, which is true if there are none.
struct AllTrue : Plain<Extreme<std::uint8_t, End::lowest>> {
    static constexpr State empty = 1;
};

/// Where the extreme first stands.
template <class T, End end>
struct FirstExtreme {
    using Element = T;
    using Fold = Extreme<T, end>;
    struct State {
        T value;
        Index position;
    };
    static constexpr State empty{Fold::identity, std::numeric_limits<Index>::max()};

    static HWY_INLINE bool wins(const State& a, const State& b) {
        if (Fold::beats(b.value, a.value)) return false;
        return a.position < b.position || Fold::beats(a.value, b.value);
    }
    static HWY_INLINE void merge(State& into, const State& from) {
        if (wins(from, into)) into = from;
    }

    static void absorb(const DenseRows& block, State* states) {
        Columns<T> extremes;
        fold<Fold>(block, extremes.data());
        for (Index i = 0; i < block.width; ++i) {
            // Most blocks hold nothing better, and are never searched.
            if (!wins({extremes[i], block.position}, states[i])) continue;
            Index row = 0;
            while (Fold::beats(extremes[i], block.elements<T>()[row * block.stride + i])) ++row;
            merge(states[i], {extremes[i], block.position + row * block.position_step});
        }
    }

    static HWY_INLINE void take(State& state, T x, Index position) { merge(state, {x, position}); }

    static HWY_INLINE Index result(const State& state, double /*divisor*/) {
        return state.position;
    }
};

template <class T>
const Reducer* extreme_reducers(std::string_view name) {
    if (name == "min") return &Kernels<Plain<Extreme<T, End::lowest>>>::reducer;
    if (name == "max") return &Kernels<Plain<Extreme<T, End::highest>>>::reducer;
    if (name == "argmin") return &Kernels<FirstExtreme<T, End::lowest>>::reducer;
    if (name == "argmax") return &Kernels<FirstExtreme<T, End::highest>>::reducer;
    return nullptr;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

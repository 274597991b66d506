// The kernels of the reductions. Each keeps a `State` for each result, which starts out `empty`.
// `absorb` takes in a block of a dense tensor: it folds it to one partial for each column, in
// vectors, and adds the partials to the states. `take` takes in entries of a sparse one. Highway
// includes this once for each instruction set.
#if defined(EINDB_REDUCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_REDUCTIONS_INL_H
#undef EINDB_REDUCTIONS_INL_H
#else
#define EINDB_REDUCTIONS_INL_H
#endif

#include <cmath>
#include <limits>

#include "core/base/element.h"
#include "core/kernels/complex.h"
#include "core/kernels/reduce/fold-inl.h"
#include "core/kernels/reduce/reducer.h"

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

/// The reduction of a fold whose partials serve as states.
template <class Fold>
struct Plain {
    using Element = typename Fold::Element;
    using State = typename Fold::Partial;
    static constexpr State empty = Fold::identity;

    static HWY_INLINE void merge(State& into, const State& from) { into = Fold::join(into, from); }

    static void absorb(const DenseRows& block, State* states) {
        Columns<State> partials;
        fold<Fold>(block, partials.data());
        join_halves<Fold>(states, partials.data(), block.width);
    }

    static HWY_INLINE void take(State& state, Element x, Index /*position*/) {
        merge(state, static_cast<State>(x));
    }

    static HWY_INLINE Element result(const State& state, double /*divisor*/) {
        return static_cast<Element>(state);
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

    static HWY_INLINE bool is_nan(T x) {
        if constexpr (ComplexElement<T>) return has_nan(x);
        if constexpr (std::is_floating_point_v<T>) return std::isnan(x);
        return false;
    }
    static HWY_INLINE bool is_beyond(T a, T b) {
        if constexpr (ComplexElement<T>) {
            return end == End::lowest ? precedes(a, b) : precedes(b, a);
        } else {
            return end == End::lowest ? a < b : a > b;
        }
    }
    static HWY_INLINE bool beats(T a, T b) { return is_beyond(a, b) || (is_nan(a) && !is_nan(b)); }

    static HWY_INLINE T join(T a, T b) {
        if constexpr (ComplexElement<T>) {
            return beats(b, a) ? b : a;
        } else {
            const T unless_a_is_nan = is_beyond(a, b) ? a : b;
            return is_nan(a) ? a : unless_a_is_nan;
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

/// Sums the distances from each column's centre, raised to `power`.
template <class T, int power>
struct Distances : Sum<T> {
    static constexpr bool centred = true;

    static HWY_INLINE double lift(T x, double centre) {
        const double distance = x - centre;
        return power == 1 ? distance : distance * distance;
    }
};

template <class T>
struct Squares : Sum<T> {
    static void absorb(const DenseRows& block, typename Sum<T>::State* states) {
        if constexpr (std::is_same_v<T, float>) {
            if (is_short_run(block)) {
                return add_to(*states, sum_of_run<2>(block.elements<float>(), block.rows));
            }
        }
        Columns<double> origins;
        Columns<double> sums;
        std::fill_n(origins.data(), block.width, 0.0);
        fold<Distances<T, 2>>(block, sums.data(), origins.data());
        for (Index i = 0; i < block.width; ++i) add_to(states[i], sums[i]);
    }

    static HWY_INLINE void take(typename Sum<T>::State& state, T x, Index /*position*/) {
        add_to(state, double{x} * x);
    }
};

/// Reads each block twice while it is in the cache, and merges blocks by Chan's formula.
template <class T>
struct Variance {
    using Element = T;
    /// The mean is `centre + offset`, so that it keeps its digits when the spread is tiny.
    struct State {
        double count = 0;
        double centre = 0;
        double offset = 0;
        Compensated<double> squares;
    };
    static constexpr State empty{0, 0, 0, {}};

    static HWY_INLINE void merge(State& into, const State& from) {
        if (into.count == 0) {
            into = from;
            return;
        }
        const double gap = (from.centre - into.centre) + (from.offset - into.offset);
        const double shift = gap * (from.count / (into.count + from.count));
        add_to(into.squares, from.squares.sum + gap * shift * into.count);
        into.squares.error += from.squares.error;
        into.offset += shift;
        into.count += from.count;
    }

    /// Gives the mean of each column as a centre and an offset.
    static HWY_INLINE void find_means(const DenseRows& block, double* centres, double* offsets) {
        const auto count = static_cast<double>(block.rows);
        if constexpr (std::is_same_v<T, float>) {
            fold<Sum<T>>(block, centres);
            for (Index i = 0; i < block.width; ++i) centres[i] /= count;
            std::fill_n(offsets, block.width, 0.0);
        } else {
            std::copy_n(block.elements<T>(), block.width, centres);
            fold<Distances<T, 1>>(block, offsets, centres);
            for (Index i = 0; i < block.width; ++i) {
                const double distance = offsets[i] / count;
                const double centre = centres[i] + distance;
                offsets[i] = (centres[i] - centre) + distance;
                centres[i] = centre;
            }
        }
    }

    static void absorb(const DenseRows& block, State* states) {
        Columns<double> centres;
        Columns<double> offsets;
        Columns<double> squares;
        find_means(block, centres.data(), offsets.data());
        fold<Distances<T, 2>>(block, squares.data(), centres.data());
        const auto count = static_cast<double>(block.rows);
        for (Index i = 0; i < block.width; ++i) {
            const double excess = count * offsets[i] * offsets[i];
            const double about_mean = std::isinf(squares[i]) ? squares[i] : squares[i] - excess;
            merge(states[i], {count, centres[i], offsets[i], {about_mean < 0 ? 0 : about_mean, 0}});
        }
    }

    /// Measured from one of the values, equal values have no spread at all.
    static HWY_INLINE void take_run(State& state, const T* x, Index count) {
        State run{static_cast<double>(count), x[0], 0, {}};
        Compensated<double> distances;
        for (Index i = 0; i < count; ++i) add_to(distances, x[i] - run.centre);
        run.offset = value_of(distances) / run.count;
        for (Index i = 0; i < count; ++i) {
            const double deviation = x[i] - run.centre - run.offset;
            add_to(run.squares, deviation * deviation);
        }
        merge(state, run);
    }

    static HWY_INLINE void take_zeros(State& state, double count) {
        merge(state, {std::min(count, std::numeric_limits<double>::max()), 0, 0, {}});
    }

    static HWY_INLINE T result(const State& state, double divisor) {
        return static_cast<T>(value_of(state.squares) / divisor);
    }
};

/// Makes a `Reducer` of one of the reductions above.
template <class Reduction>
struct Kernels {
    using T = typename Reduction::Element;
    using State = typename Reduction::State;

    static void absorb(const DenseRows& block, void* states) {
        Reduction::absorb(block, static_cast<State*>(states));
    }

    static void absorb_entries(const void* values, const Index* positions, Index count,
                               void* into) {
        const auto* x = static_cast<const T*>(values);
        State state = *static_cast<State*>(into);
        if constexpr (requires { Reduction::take_run(state, x, count); }) {
            Reduction::take_run(state, x, count);
        } else {
            for (Index i = 0; i < count; ++i) {
                Reduction::take(state, x[i], uses_positions ? positions[i] : 0);
            }
        }
        *static_cast<State*>(into) = state;
    }

    static constexpr decltype(Reducer::absorb_zeros) zeros_kernel() {
        if constexpr (requires(State state) { Reduction::take_zeros(state, 0.0); }) {
            return [](double count, void* state)
                       HWY_ATTR { Reduction::take_zeros(*static_cast<State*>(state), count); };
        }
        return nullptr;
    }

    static void start(void* states, Index count) {
        std::fill_n(static_cast<State*>(states), count, Reduction::empty);
    }

    static void merge(const void* from, void* into, Index count) {
        for (Index i = 0; i < count; ++i) {
            Reduction::merge(static_cast<State*>(into)[i], static_cast<const State*>(from)[i]);
        }
    }

    static void finish(const void* states, double divisor, void* out, Index count) {
        using Result = decltype(Reduction::result(Reduction::empty, divisor));
        for (Index i = 0; i < count; ++i) {
            static_cast<Result*>(out)[i] =
                Reduction::result(static_cast<const State*>(states)[i], divisor);
        }
    }

    static constexpr bool uses_positions = requires(State state) { state.position; };
    /// Rows join in fours, so a partial takes 16 steps, as at the leaves of NumPy's pairwise sum.
    /// A double has bits to spare for more floats, and longer runs come faster from memory.
    static constexpr Index max_groups = std::is_same_v<Reduction, Sum<float>> ? 256 : 64;
    static constexpr Reducer reducer{
        sizeof(T), sizeof(State), max_groups,     uses_positions, std::is_same_v<Reduction, Sum<T>>,
        start,     absorb,        absorb_entries, zeros_kernel(), merge,
        finish};
};

/// The table of kernels: a row for each name that a `Reduction` can give.
template <class T>
const Reducer* reducer_of(std::string_view name) {
    if (name == "sum") return &Kernels<Sum<T>>::reducer;
    if (name == "min") return &Kernels<Plain<Extreme<T, End::lowest>>>::reducer;
    if (name == "max") return &Kernels<Plain<Extreme<T, End::highest>>>::reducer;
    if (name == "argmin") return &Kernels<FirstExtreme<T, End::lowest>>::reducer;
    if (name == "argmax") return &Kernels<FirstExtreme<T, End::highest>>::reducer;
    if constexpr (!std::is_integral_v<T> || sizeof(T) == 8) {
        using Factor = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
        if (name == "prod") return &Kernels<Plain<Product<Factor>>>::reducer;
    }
    if constexpr (std::is_floating_point_v<T>) {
        if (name == "squares") return &Kernels<Squares<T>>::reducer;
        if (name == "variance") return &Kernels<Variance<T>>::reducer;
    }
    return nullptr;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

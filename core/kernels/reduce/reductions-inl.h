// The table of the reductions. Each keeps a `State` for each result, which starts out `empty`.
// `absorb` takes in a block of a dense tensor: it folds it to one partial for each column, in
// vectors, and adds the partials to the states. `take` takes in entries of a sparse one. Highway
// includes this once for each instruction set.
#if defined(EINDB_REDUCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_REDUCTIONS_INL_H
#undef EINDB_REDUCTIONS_INL_H
#else
#define EINDB_REDUCTIONS_INL_H
#endif

#include "core/kernels/reduce/extremes-inl.h"
#include "core/kernels/reduce/reducer.h"
#include "core/kernels/reduce/statistics-inl.h"
#include "core/kernels/reduce/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

// Single precision needs no rescaling, since it is summed in double.
template <class T>
using Average =
    std::conditional_t<std::is_same_v<T, Wide<T>>, Rescaled<Mean<T, Nans::kept>>, Sum<T>>;
template <class T>
using Length = std::conditional_t<std::is_same_v<T, float>, FloatLength, Rescaled<DoubleLength>>;

/// Makes a `Reducer` of a reduction.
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
    static constexpr bool is_sum =
        std::is_same_v<Reduction, Sum<T>> || std::is_same_v<Reduction, Average<T>>;
    static constexpr bool is_norm = std::is_same_v<Reduction, Length<T>>;
    static constexpr Summands summands =
        is_sum ? Summands::elements : (is_norm ? Summands::squares_under_root : Summands::none);
    static constexpr Reducer reducer{sizeof(T),      sizeof(State), max_groups, uses_positions,
                                     summands,       start,         absorb,     absorb_entries,
                                     zeros_kernel(), merge,         finish};
};

/// The table of kernels: a row for each name that a `Reduction` can give.
template <class T>
const Reducer* reducer_of(std::string_view name) {
    using enum Nans;
    if (name == "sum") return &Kernels<Sum<T>>::reducer;
    if (name == "min") return &Kernels<Plain<Extreme<T, End::lowest>>>::reducer;
    if (name == "max") return &Kernels<Plain<Extreme<T, End::highest>>>::reducer;
    if (name == "argmin") return &Kernels<FirstExtreme<T, End::lowest>>::reducer;
    if (name == "argmax") return &Kernels<FirstExtreme<T, End::highest>>::reducer;
    if constexpr (!std::is_integral_v<T> || sizeof(T) == 8) {
        using Factor = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
        if (name == "prod") return &Kernels<Plain<Product<Factor>>>::reducer;
    }
    if constexpr (!std::is_integral_v<T>) {
        if (name == "mean") return &Kernels<Average<T>>::reducer;
        if (name == "nanmean") return &Kernels<Rescaled<Mean<T, skipped>>>::reducer;
    }
    if constexpr (std::is_floating_point_v<T>) {
        if (name == "norm") return &Kernels<Length<T>>::reducer;
        if (name == "squares") return &Kernels<Squares<T>>::reducer;
        if (name == "variance") return &Kernels<Rescaled<Variance<T, kept>>>::reducer;
        if (name == "std") return &Kernels<Rescaled<Deviation<T, kept>>>::reducer;
        if (name == "nanvar") return &Kernels<Rescaled<Variance<T, skipped>>>::reducer;
        if (name == "nanstd") return &Kernels<Rescaled<Deviation<T, skipped>>>::reducer;
    }
    return nullptr;
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

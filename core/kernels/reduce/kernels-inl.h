// What all reductions share. Each keeps a `State` for each result, which starts out `empty`.
// `absorb` takes in a block of a dense tensor: it folds it to one partial for each column, in
// vectors, and adds the partials to the states. `take` takes in entries of a sparse one. Highway
// includes this once for each instruction set.
#if defined(EINDB_KERNELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_KERNELS_INL_H
#undef EINDB_KERNELS_INL_H
#else
#define EINDB_KERNELS_INL_H
#endif

#include "core/kernels/reduce/fold-inl.h"
#include "core/kernels/reduce/reducer.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

/// Makes a `Reducer` of a reduction.
template <class Reduction, Summands summands = Summands::none>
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
    static constexpr Index max_groups =
        std::is_same_v<T, float> && summands == Summands::elements ? 256 : 64;
    static constexpr Reducer reducer{sizeof(T),      sizeof(State), max_groups, uses_positions,
                                     summands,       start,         absorb,     absorb_entries,
                                     zeros_kernel(), merge,         finish};
};

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

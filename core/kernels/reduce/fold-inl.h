// Folds blocks of elements down their columns, in loops that the compiler vectorises. Highway
// includes this once for each instruction set.
//
// A fold names its `Element` and `Partial` types, and has an `identity` and a `join` of partials.
// It may have a `lift` too, which gives the partial of an element. That of a `centred` fold is also
// given the centre of the element's column.
#if defined(EINDB_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_FOLD_INL_H
#undef EINDB_FOLD_INL_H
#else
#define EINDB_FOLD_INL_H
#endif

#include "core/kernels/targets.h"
// The targets are chosen first.
#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "core/kernels/reduce/block.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

/// Room for a value for each column. An array would spend time on zeroing complex numbers.
template <class T>
class Columns {
public:
    T* data() { return reinterpret_cast<T*>(bytes_.data()); }
    T& operator[](Index i) { return data()[i]; }

private:
    alignas(64) std::array<std::byte, DenseRows::max_width * sizeof(T)> bytes_;
};

template <class Fold, class Partial = typename Fold::Partial>
HWY_INLINE Partial lifted(typename Fold::Element x, const Partial* centres, Index column) {
    if constexpr (Fold::centred) {
        return Fold::lift(x, centres[column]);
    } else if constexpr (requires { Fold::lift(x); }) {
        return Fold::lift(x);
    } else {
        return static_cast<Partial>(x);
    }
}

template <class Fold, class Partial = typename Fold::Partial>
HWY_NOINLINE void fold_rows(const typename Fold::Element* x, Index rows, Index stride, Index width,
                            const Partial* centres, Partial* HWY_RESTRICT partials) {
    // The four rows lie far apart, so that each of four streams reads straight on.
    const Index quarter = rows / 4;
    for (Index row = 0; row < quarter; ++row) {
        const auto* a = x + row * stride;
        const auto* b = a + quarter * stride;
        const auto* c = b + quarter * stride;
        const auto* d = c + quarter * stride;
        for (Index i = 0; i < width; ++i) {
            const Partial ab =
                Fold::join(lifted<Fold>(a[i], centres, i), lifted<Fold>(b[i], centres, i));
            const Partial cd =
                Fold::join(lifted<Fold>(c[i], centres, i), lifted<Fold>(d[i], centres, i));
            partials[i] = Fold::join(partials[i], Fold::join(ab, cd));
        }
    }
    for (Index row = 4 * quarter; row < rows; ++row) {
        const auto* a = x + row * stride;
        for (Index i = 0; i < width; ++i) {
            partials[i] = Fold::join(partials[i], lifted<Fold>(a[i], centres, i));
        }
    }
}

template <class Fold, class Partial = typename Fold::Partial>
HWY_NOINLINE void join_halves(Partial* HWY_RESTRICT lower, const Partial* HWY_RESTRICT upper,
                              Index count) {
    for (Index i = 0; i < count; ++i) lower[i] = Fold::join(lower[i], upper[i]);
}

/// Leaves one partial for each column at the start of `partials`. A centred fold needs a centre
/// for each column at the start of `centres`, and may overwrite the rest.
template <class Fold, class Partial = typename Fold::Partial>
HWY_NOINLINE void fold(const DenseRows& block, Partial* partials, Partial* centres = nullptr) {
    const Index group = block.group();
    const Index width = group * block.width;
    for (Index i = 0; i < width; ++i) partials[i] = Fold::identity;
    if constexpr (Fold::centred) {
        for (Index known = block.width; known < width; known *= 2) {
            std::copy_n(centres, known, centres + known);
        }
    }

    const auto* data = block.elements<typename Fold::Element>();
    const Index rows = block.rows / group;
    const Index stride = group * block.stride;
    fold_rows<Fold>(data, rows, stride, width, centres, partials);
    if (const Index rest = block.rows % group * block.width; rest > 0) {
        fold_rows<Fold>(data + rows * stride, 1, 0, rest, centres, partials);
    }
    for (Index half = width / 2; half >= block.width; half /= 2) {
        join_halves<Fold>(partials, partials + half, half);
    }
}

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

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

// Folds blocks of elements down their columns, in loops that the compiler vectorises. Highway
// includes this once for each instruction set.
//
// A fold names its `Element` and `Partial` types, and has an `identity` and a `join` of partials.
// One that is `centred` has a `lift` too, which makes a partial of an element and its column's
// centre.
#if defined(EINDB_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef EINDB_FOLD_INL_H
#undef EINDB_FOLD_INL_H
#else
#define EINDB_FOLD_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "core/kernels/reducer.h"

HWY_BEFORE_NAMESPACE();
namespace eindb::HWY_NAMESPACE {

/// The partials of this many columns stay in the first-level cache.
constexpr Index max_block_width = 1024;
/// Rows join in fours, so a partial takes 16 steps, as at the leaves of NumPy's pairwise sum.
constexpr Index max_fold_depth = 64;
/// Narrow rows that follow one another are laid side by side, up to this width, to fill vectors.
constexpr Index folded_width = 256;

/// Room for `size` elements that is not initialised, as an array of complex numbers would be.
template <class T, std::size_t size = max_block_width>
class Columns {
public:
    T* data() { return reinterpret_cast<T*>(bytes_.data()); }
    T& operator[](Index i) { return data()[i]; }

private:
    alignas(64) std::array<std::byte, size * sizeof(T)> bytes_;
};

/// Rows of consecutive elements, small enough to fold in one go.
template <class T>
struct Block {
    const T* data;
    Index rows;
    Index stride;
    Index width;
    Index position;
    Index position_step;

    /// How many rows to lay side by side: a power of two.
    Index group() const {
        Index group = 1;
        while (stride == width && 2 * group * width <= folded_width && 8 * group <= rows)
            group *= 2;
        return group;
    }
};

template <class Fold, class Partial = typename Fold::Partial>
HWY_INLINE Partial lifted(typename Fold::Element x, const Partial* centres, Index column) {
    if constexpr (Fold::centred) {
        return Fold::lift(x, centres[column]);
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
HWY_INLINE void join_halves(Partial* HWY_RESTRICT lower, const Partial* HWY_RESTRICT upper,
                            Index count) {
    for (Index i = 0; i < count; ++i) lower[i] = Fold::join(lower[i], upper[i]);
}

/// Leaves one partial for each column at the start of `partials`. A centred fold needs a centre
/// for each column at the start of `centres`, and may overwrite the rest.
template <class Fold, class Partial = typename Fold::Partial>
HWY_NOINLINE void fold(const Block<typename Fold::Element>& block, Partial* partials,
                       Partial* centres = nullptr) {
    const Index group = block.group();
    const Index width = group * block.width;
    for (Index i = 0; i < width; ++i) partials[i] = Fold::identity;
    if constexpr (Fold::centred) {
        for (Index known = block.width; known < width; known *= 2) {
            std::copy_n(centres, known, centres + known);
        }
    }

    const Index rows = block.rows / group;
    const Index stride = group * block.stride;
    fold_rows<Fold>(block.data, rows, stride, width, centres, partials);
    if (const Index rest = block.rows % group * block.width; rest > 0) {
        fold_rows<Fold>(block.data + rows * stride, 1, 0, rest, centres, partials);
    }
    for (Index half = width / 2; half >= block.width; half /= 2) {
        join_halves<Fold>(partials, partials + half, half);
    }
}

/// Copies `width` lanes of `depth` consecutive elements to `depth` rows.
template <class T>
HWY_NOINLINE void transpose_into(const T* lanes, Index depth, Index width, Index lane_stride,
                                 T* HWY_RESTRICT rows) {
    for (Index row = 0; row < depth; ++row) {
        for (Index i = 0; i < width; ++i) rows[row * width + i] = lanes[i * lane_stride + row];
    }
}

/// Hands `visit` the blocks of `all`, which may have any size, with the first column of each.
template <class T, class Visit>
HWY_INLINE void for_each_block(const Block<T>& all, Visit visit) {
    const Index depth = max_fold_depth * all.group();
    for (Index row = 0; row < all.rows; row += depth) {
        for (Index column = 0; column < all.width; column += max_block_width) {
            const Block<T> block{all.data + row * all.stride + column,
                                 std::min(depth, all.rows - row),
                                 all.stride,
                                 std::min(max_block_width, all.width - column),
                                 all.position + row * all.position_step,
                                 all.position_step};
            visit(block, column);
        }
    }
}

}  // namespace eindb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

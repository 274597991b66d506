// A gather along any one axis. Merging the other axes would make it a gather of rows, but would
// also put a tiled tensor in row-major order first.

#include <algorithm>
#include <span>

#include "core/base/axes.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/exec/dense/row_copy.h"
#include "core/exec/dense/unit_step.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"
#include "core/tensor/view.h"

namespace eindb::dense {
namespace {

/// Takes slices as they are asked for, with one read for those that lie in one layer of `depth`.
class TakenSlices final : public DenseTensor {
public:
    TakenSlices(DensePtr x, DensePtr numbers, std::size_t axis, Index depth, const Shape& grain)
        : DenseTensor(x->dtype(), replaced(x->shape(), axis, numbers->shape()[0])),
          x_(std::move(x)),
          numbers_(std::move(numbers)),
          axis_(axis),
          depth_(depth),
          grain_(grown_cell(shape(), grain, 1)) {}

    Shape grain() const override { return grain_; }

    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        const Array numbers = numbers_->read({region[axis_]}).contiguous();
        std::vector<RowMove> moves(region[axis_].count);
        for (Index i = 0; i < std::ssize(moves); ++i) moves[i] = {numbers.data<Index>()[i], i};
        std::ranges::sort(moves, {},
                          [](const RowMove& move) { return std::pair(move.from, move.to); });

        for (auto first = moves.begin(); first != moves.end();) {
            const auto end = std::find_if(first, moves.end(), [&](const RowMove& move) {
                return move.from / depth_ != first->from / depth_;
            });
            const Range span{first->from, (end - 1)->from + 1 - first->from};
            copy_runs(x_->read(replaced(region, axis_, span)), {first, end}, out);
            first = end;
        }
    }

private:
    /// `layer` starts at the first of `moves`.
    void copy_runs(const Array& layer, std::span<const RowMove> moves, const Array& out) const {
        const Region all = whole(out.shape());
        for (std::size_t begin = 0, end = 1; begin < moves.size(); begin = end++) {
            while (end < moves.size() && moves[end].from == moves[end - 1].from + 1 &&
                   moves[end].to == moves[end - 1].to + 1) {
                ++end;
            }
            const auto count = static_cast<Index>(end - begin);
            const Range from{moves[begin].from - moves[0].from, count};
            copy_elements(layer.slice(replaced(all, axis_, from)),
                          out.slice(replaced(all, axis_, Range{moves[begin].to, count})));
        }
    }

    DensePtr x_;
    DensePtr numbers_;
    std::size_t axis_;
    Index depth_;
    Shape grain_;
};

/// Whether taking `depth` slices at a time would read each layer of tiles about once, or else read
/// little more than it gives.
bool follows_layers(const DenseTensor& numbers, const Range& wanted, Index depth) {
    constexpr Index most_numbers = Index{1} << 20U;
    if (wanted.count > most_numbers) return false;
    const Array values = Array::allocate(DType::int64, {wanted.count});
    read_parallel(numbers, {wanted}, values);
    const std::span<Index> layers(values.mutable_data<Index>(), wanted.count);
    for (Index& number : layers) number /= depth;
    const auto count_distinct = [](std::span<Index> part) {
        std::ranges::sort(part);
        Index distinct = 1;
        for (std::size_t i = 1; i < part.size(); ++i) distinct += part[i] != part[i - 1] ? 1 : 0;
        return distinct;
    };
    Index visits = 0;
    for (Index first = 0; first < wanted.count; first += depth) {
        visits += count_distinct(layers.subspan(first, std::min(depth, wanted.count - first)));
    }
    return visits <= 2 * count_distinct(layers) || visits * depth <= 3 * wanted.count;
}

/// All of the other axes is wanted.
DensePtr take_whole_slices(const DensePtr& x, const DensePtr& numbers, std::size_t axis,
                           const Range& wanted, bool exceeds_cache) {
    const Shape merged = merged_shape(x->shape(), axis, axis + 1);
    const Shape grain = grown_cell(x->shape(), x->grain(), 1);
    if (!suits_row_major(*x, whole(x->shape()))) {
        const Index slice_in_tile = element_count(grain) / grain[axis];
        if (slice_in_tile >= box_elements(DType::float32) / 256 &&
            follows_layers(*numbers, wanted, grain[axis])) {
            return std::make_shared<TakenSlices>(x, numbers, axis, grain[axis], grain);
        }
        const Shape slice = replaced(x->shape(), axis, Index{1});
        if (exceeds_cache && byte_count(x->dtype(), slice) >= settings().block_bytes / 16) {
            // Any order would come back to the same tiles, so copy them once into single slices.
            const DensePtr copy = retile(x, whole(x->shape()), slice);
            return std::make_shared<TakenSlices>(copy, numbers, axis, 1,
                                                 replaced(copy->grain(), axis, Index{1}));
        }
    } else if (axis + 2 < x->rank()) {
        // Large slices can be read in the boxes of a tiled neighbour, which merged ones could not.
        const Index slice_bytes = byte_count(x->dtype(), {merged[2]});
        if (x->array() != nullptr && slice_bytes >= settings().block_bytes / 16) {
            return std::make_shared<TakenSlices>(x, numbers, axis, merged[1], Shape(x->rank(), 1));
        }
        if (slice_bytes >= settings().block_bytes && grain[axis] == 1) {
            return std::make_shared<TakenSlices>(x, numbers, axis, 1, grain);
        }
    }
    const Shape shape = replaced(x->shape(), axis, numbers->shape()[0]);
    const DensePtr rows =
        take_rows(reshape(x, merged, whole(merged)), numbers, wanted.count, exceeds_cache);
    return reshape(rows, shape, replaced(whole(shape), axis, wanted));
}

}  // namespace

Region slices_demand(const Shape& input, std::size_t axis, const Region& window) {
    return replaced(without_steps(window), axis, Range{0, input[axis]});
}

DensePtr take_slices(const DensePtr& x, const DensePtr& numbers, std::size_t axis,
                     const Region& window, bool exceeds_cache) {
    const Region columns = slices_demand(x->shape(), axis, window);
    const DensePtr taken = take_whole_slices(strided_view(x, IndexMap::sliced(columns)), numbers,
                                             axis, window[axis], exceeds_cache);
    const Shape shape = replaced(x->shape(), axis, numbers->shape()[0]);
    return only_window(shape, slices_demand(shape, axis, window), taken);
}

}  // namespace eindb::dense

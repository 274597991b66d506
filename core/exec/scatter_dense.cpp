#include <algorithm>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/exec/dense/unit_step.h"
#include "core/exec/indices.h"
#include "core/exec/scatter_reduce.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"
#include "core/tensor/view.h"

namespace eindb {
namespace {

/// Those that go to the bins `wanted`, where the slices are in the order of their `bins`.
Range slices_of(const DenseTensor& bins, const Range& wanted) {
    const Index begin = dense::first_at_least(bins, wanted.start);
    return {begin, dense::first_at_least(bins, wanted.last() + 1) - begin};
}

/// The slices of `x` along `axis`, and the bin that each goes to.
struct BinnedSlices {
    DensePtr x;
    DensePtr bins;
    std::size_t axis = 0;
    ScatterKernel kernel;
    DType dtype = DType::float64;

    Index depth() const { return std::clamp<Index>(x->shape()[axis], 1, x->grain()[axis]); }

    /// Fills `out` with `region` of the result, given the `slices` that go there. It reads `ahead`
    /// boxes at once, in parallel.
    void fold(const Range& slices, const Region& region, Index ahead, const Array& out) const {
        const Shape merged = merged_shape(out.shape(), axis, axis + 1);
        const Index planes = merged[0];
        const Index width = merged[2];
        const std::size_t plane_bytes = merged[1] * width * kernel.state_bytes;
        const Buffer states = allocate_buffer(planes * plane_bytes);
        kernel.start(states.get(), out.size());

        const Index layer = depth();
        const Index layers = box_elements(x->dtype()) / (planes * width * layer);
        const Grid batches({slices.count}, {std::max<Index>(layers, 1) * layer});
        const CountedLoop loop(batches.size());
        for (Index first = 0; first < batches.size(); first += ahead) {
            std::vector<std::pair<Array, Array>> read(std::min(ahead, batches.size() - first));
            const CountedLoop::Step step(loop, std::ssize(read));
            parallel_for(std::ssize(read), [&](Index i) {
                const Region part = subregion({slices}, batches.region(first + i));
                read[i] = {bins->read(part).contiguous(),
                           x->read(replaced(region, axis, part[0])).contiguous()};
            });
            for (const auto& [numbers, values] : read) {
                for (Index plane = 0; plane < planes; ++plane) {
                    kernel.add(states.get() + plane * plane_bytes, numbers.data<Index>(),
                               region[axis].start,
                               values.data() + plane * (values.size_bytes() / planes),
                               numbers.size(), width);
                }
            }
        }
        const Array results = out.is_contiguous() ? out : Array::allocate(out.dtype(), out.shape());
        finish(states.get(), results);
        if (!out.is_contiguous()) copy_elements(results, out);
    }

    /// Folds `count` contiguous results of the dtype of `x` into the contiguous `out`.
    void combine(const std::byte* results, Index count, const Array& out) const {
        const Buffer states = allocate_buffer(out.size() * kernel.state_bytes);
        kernel.start(states.get(), out.size());
        const std::vector<Index> one_bin(count);
        kernel.add(states.get(), one_bin.data(), 0, results, count, out.size());
        finish(states.get(), out);
    }

    void finish(const std::byte* states, const Array& results) const {
        const DType folded = folded_dtype(x->dtype());
        if (folded == dtype)
            return kernel.finish(states, nullptr, results.mutable_data(), results.size());
        const Kernel narrow = cast_kernel(folded, dtype);
        const Array wide = Array::allocate(folded, {std::min<Index>(results.size(), 4096)});
        const void* operand = wide.data();
        for (Index first = 0; first < results.size(); first += wide.size()) {
            const Index count = std::min(wide.size(), results.size() - first);
            kernel.finish(states + first * kernel.state_bytes, nullptr, wide.mutable_data(), count);
            narrow(&operand, results.mutable_data() + first * item_size(dtype), count);
        }
    }
};

/// Any slice may go to any bin, so a tile of columns keeps a state for every bin.
class BinsInTables final : public dense::UnitStepTensor {
public:
    BinsInTables(BinnedSlices slices, const Shape& shape, Shape tile)
        : UnitStepTensor(slices.dtype, shape), slices_(std::move(slices)), tile_(std::move(tile)) {}

    Shape grain() const override { return tile_; }

private:
    Array compute(const Region& region) const override {
        const std::size_t axis = slices_.axis;
        const Region all = replaced(region, axis, Range{0, shape()[axis]});
        const Array out = Array::allocate(dtype(), shape_of(all));
        const Grid tiles(out.shape(), tile_);
        counted_parallel_for(tiles.size(), [&](Index number) {
            const Region tile = tiles.region(number);
            fold_tile(subregion(all, tile), out.slice(tile));
        });
        return out.slice(relative_to(all, region));
    }

    /// Where one tile is all there is, the threads must share the slices instead.
    void fold_tile(const Region& tile, const Array& out) const {
        const Range all{0, slices_.x->shape()[slices_.axis]};
        if (tile_ != shape()) return slices_.fold(all, tile, 1, out);
        const Index box = box_elements(dtype());
        const Index shares = std::min(thread_count(), all.count / box);
        // Only integers give the same bits in any order.
        if (!is_integer(dtype()) || dtype() != slices_.x->dtype() || out.size() > box || shares < 2)
            return slices_.fold(all, tile, 4 * thread_count(), out);

        const Array partial = Array::allocate(dtype(), joined({shares}, out.shape()));
        const Grid runs({all.count}, {ceil_div(ceil_div(all.count, box), shares) * box});
        counted_parallel_for(runs.size(), [&](Index i) {
            slices_.fold(runs.region(i)[0], tile, 1,
                         partial.slice(replaced(whole(partial.shape()), 0, Range{i, 1}))
                             .reshaped(out.shape()));
        });
        slices_.combine(partial.data(), runs.size(), out);
    }

    BinnedSlices slices_;
    Shape tile_;
};

/// The slices are in the order of their bins, so a region finds its own by bisection.
class BinsInOrder final : public dense::UnitStepTensor {
public:
    BinsInOrder(BinnedSlices slices, const Shape& shape)
        : UnitStepTensor(slices.dtype, shape), slices_(std::move(slices)) {}

    /// Tiles are followed, with enough bins at once to take in a few layers of them.
    Shape grain() const override {
        const DenseTensor& x = *slices_.x;
        if (suits_row_major(x, whole(x.shape()))) return UnitStepTensor::grain();
        const std::size_t axis = slices_.axis;
        const Index per_bin = std::max<Index>(x.shape()[axis] / shape()[axis], 1);
        const Index bins = std::min(ceil_div(4 * slices_.depth(), per_bin), slices_.depth());
        return grown_cell(shape(), replaced(x.grain(), axis, bins), 1);
    }

private:
    Array compute(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        slices_.fold(slices_of(*slices_.bins, region[slices_.axis]), region, 1, out);
        return out;
    }

    BinnedSlices slices_;
};

BinnedSlices in_bin_order(BinnedSlices slices, const Region& window, bool exceeds_cache) {
    if (slices.bins->shape()[0] == 0) return slices;
    const DensePtr pairs = numbers_in_order(slices.bins);
    const auto column = [&](Index number) {
        return strided_view(pairs, IndexMap::subscripted(pairs->shape(), {Slice{}, number}));
    };
    slices.bins = column(0);
    const Range wanted = slices_of(*slices.bins, window[slices.axis]);
    if (wanted.count > 0) {
        slices.x = dense::take_slices(slices.x, column(1), slices.axis,
                                      replaced(window, slices.axis, wanted), exceeds_cache);
    }
    return slices;
}

/// Wide enough to read long runs of `x`, with states that stay in the processor's cache.
Shape table_tile(const BinnedSlices& slices, const Shape& wanted) {
    const DenseTensor& x = *slices.x;
    const std::size_t axis = slices.axis;
    const Index inner = merged_shape(wanted, axis, axis + 1)[2];
    const Index box = box_elements(x.dtype());
    const Index cached =
        16 * settings().block_bytes / static_cast<Index>(wanted[axis] * slices.kernel.state_bytes);
    const Index width = std::min({cached, inner / (2 * thread_count()), box / slices.depth()});
    // Small planes are taken several at once.
    const Index planes = std::min(cached, box / std::max<Index>(x.shape()[axis], 1)) / inner;
    const auto grown = [&](const Axes& axes, Index elements) {
        return grown_cell(pick(wanted, axes), pick(x.grain(), axes), elements);
    };
    return joined(joined(grown(all_axes(axis), planes), {wanted[axis]}),
                  grown(axis_run(axis + 1, wanted.size() - axis - 1), width));
}

/// Results over tiles are likely to meet those tiles again, as a mean does that is subtracted from
/// its group. Thin ones waste little there, where the bins do not line up with the layers.
std::optional<Shape> result_tile(const BinnedSlices& slices) {
    const DenseTensor& x = *slices.x;
    if (suits_row_major(x, whole(x.shape()))) return std::nullopt;
    return replaced(x.grain(), slices.axis, ceil_div(slices.depth(), 4));
}

/// Null if the states of every bin would not fit in memory.
DensePtr fold_in_tables(const BinnedSlices& slices, const Shape& shape, const Region& window) {
    const Index size = shape[slices.axis];
    const Region wanted = dense::slices_demand(shape, slices.axis, window);
    const auto bin_bytes =
        static_cast<Index>(slices.kernel.state_bytes + 2 * item_size(slices.dtype));
    const auto budget = static_cast<Index>(Reservation::capacity() / 2);
    if (size > budget / bin_bytes) return nullptr;
    const Shape tile = table_tile(slices, shape_of(wanted));
    const Index tiles = std::min(Grid(shape_of(wanted), tile).size(), thread_count());
    if (element_count(tile) > budget / bin_bytes / tiles) return nullptr;
    const Index bytes = element_count(tile) * tiles * bin_bytes;
    const Reservation memory =
        bytes > settings().block_bytes ? Reservation::require(bytes, "the groups") : Reservation();
    return retile(std::make_shared<BinsInTables>(slices, shape, tile), wanted, result_tile(slices));
}

}  // namespace

DensePtr scatter_reduce(const DensePtr& x, std::size_t axis, const DensePtr& bins, Index size,
                        Fold fold, DType dtype, const Region& window, bool exceeds_cache) {
    const BinnedSlices slices{x, bins, axis, scatter_kernel(fold, x->dtype()), dtype};
    const Shape shape = replaced(x->shape(), axis, size);
    const Region wanted = dense::without_steps(window);
    check_dense_extent(replaced(shape_of(wanted), axis, x->shape()[axis]));

    // For a few of the bins, it pays to find their slices and to read only those.
    const bool wants_few =
        wanted[axis].count <= size / 8 &&
        element_count(shape_of(wanted)) / wanted[axis].count >= box_elements(DType::float32) / 256;
    if (DensePtr tables = wants_few ? nullptr : fold_in_tables(slices, shape, wanted))
        return tables;
    return std::make_shared<BinsInOrder>(in_bin_order(slices, wanted, exceeds_cache), shape);
}

}  // namespace eindb

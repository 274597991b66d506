#include <algorithm>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/exec/dense/unit_step.h"
#include "core/exec/indices.h"
#include "core/exec/scatter_reduce.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"
#include "core/tensor/view.h"

namespace eindb {
namespace {

/// The rows of `x`, and the bin that each goes to.
struct BinnedRows {
    DensePtr x;
    DensePtr bins;
    ScatterKernel kernel;

    /// Fills `out` with `region` of the result, given the `rows` that go there. It reads `ahead`
    /// boxes at once, in parallel.
    void fold(const Range& rows, const Region& region, Index ahead, const Array& out) const {
        const Index planes = region[0].count;
        const Index width = region[2].count;
        const std::size_t plane_bytes = region[1].count * width * kernel.state_bytes;
        const Buffer states = allocate_buffer(planes * plane_bytes);
        kernel.start(states.get(), out.size());

        const Grid batches({rows.count},
                           {std::max<Index>(box_elements(x->dtype()) / (planes * width), 1)});
        for (Index first = 0; first < batches.size(); first += ahead) {
            std::vector<std::pair<Array, Array>> read(std::min(ahead, batches.size() - first));
            parallel_for(std::ssize(read), [&](Index i) {
                const Region part = subregion({rows}, batches.region(first + i));
                read[i] = {bins->read(part).contiguous(),
                           x->read({region[0], part[0], region[2]}).contiguous()};
            });
            for (const auto& [numbers, values] : read) {
                for (Index plane = 0; plane < planes; ++plane) {
                    kernel.add(states.get() + plane * plane_bytes, numbers.data<Index>(),
                               region[1].start,
                               values.data() + plane * (values.size_bytes() / planes),
                               numbers.size(), width);
                }
            }
        }
        const Array results = out.is_contiguous() ? out : Array::allocate(out.dtype(), out.shape());
        kernel.finish(states.get(), nullptr, results.mutable_data(), out.size());
        if (!out.is_contiguous()) copy_elements(results, out);
    }
};

/// Any row may go to any bin, so a tile of columns keeps a state for every bin.
class BinsInTables final : public dense::UnitStepTensor {
public:
    BinsInTables(BinnedRows rows, const Shape& shape, Shape tile)
        : UnitStepTensor(folded_dtype(rows.x->dtype()), shape),
          rows_(std::move(rows)),
          tile_(std::move(tile)) {}

    Shape grain() const override { return tile_; }

private:
    Array compute(const Region& region) const override {
        const Region all{region[0], {0, shape()[1]}, region[2]};
        const Array out = Array::allocate(dtype(), shape_of(all));
        const Grid tiles(out.shape(), tile_);
        const bool is_only_tile = tile_[0] >= shape()[0] && tile_[2] >= shape()[2];
        parallel_for(tiles.size(), [&](Index number) {
            const Region tile = tiles.region(number);
            rows_.fold({0, rows_.x->shape()[1]}, subregion(all, tile),
                       is_only_tile ? 4 * thread_count() : 1, out.slice(tile));
        });
        return out.slice(relative_to(all, region));
    }

    BinnedRows rows_;
    Shape tile_;
};

/// The rows are in the order of their bins, so a region finds its own by bisection.
class BinsInOrder final : public dense::UnitStepTensor {
public:
    BinsInOrder(BinnedRows rows, const Shape& shape)
        : UnitStepTensor(folded_dtype(rows.x->dtype()), shape), rows_(std::move(rows)) {}

private:
    Array compute(const Region& region) const override {
        const Index begin = dense::first_at_least(*rows_.bins, region[1].start);
        const Index end = dense::first_at_least(*rows_.bins, region[1].last() + 1);
        Array out = Array::allocate(dtype(), shape_of(region));
        rows_.fold({begin, end - begin}, region, 1, out);
        return out;
    }

    BinnedRows rows_;
};

BinnedRows in_bin_order(const BinnedRows& rows, bool exceeds_cache) {
    const Index count = rows.bins->shape()[0];
    if (count == 0) return rows;
    const DensePtr pairs = numbers_in_order(rows.bins);
    const auto column = [&](Index number) {
        return strided_view(pairs, IndexMap::subscripted(pairs->shape(), {Slice{}, number}));
    };
    return {dense::take_rows(rows.x, column(1), count, exceeds_cache), column(0), rows.kernel};
}

/// Wide enough to read long runs of `x`, with states that stay in the processor's cache.
Shape table_tile(const DenseTensor& x, const Shape& wanted, Index column_bytes) {
    const Index box = box_elements(x.dtype());
    const Index cached = 16 * settings().block_bytes / column_bytes;
    const Index width = std::min({cached, wanted[2] / (2 * thread_count()), box});
    // Small planes are taken several at once.
    const Index planes = std::min(cached, box / std::max<Index>(x.shape()[1], 1)) / wanted[2];
    const Shape grain = x.grain();
    return grown_cell(wanted, {std::max(grain[0], planes), wanted[1], std::max(grain[2], width)},
                      1);
}

}  // namespace

DensePtr scatter_reduce(const DensePtr& x, const DensePtr& bins, Index size, Fold fold,
                        const Region& window, bool exceeds_cache) {
    const BinnedRows rows{x, bins, scatter_kernel(fold, x->dtype())};
    const Shape shape{x->shape()[0], size, x->shape()[2]};
    Region wanted = dense::without_steps(window);
    check_dense_extent({wanted[0].count, x->shape()[1], wanted[2].count});
    wanted[1] = {0, size};

    const auto bin_bytes =
        static_cast<Index>(rows.kernel.state_bytes + 2 * item_size(folded_dtype(x->dtype())));
    const auto budget = static_cast<Index>(Reservation::capacity() / 2);
    if (size <= budget / bin_bytes) {
        const Shape tile = table_tile(*x, shape_of(wanted), size * rows.kernel.state_bytes);
        const Index tiles = std::min(Grid(shape_of(wanted), tile).size(), thread_count());
        if (tile[0] * tile[2] * tiles <= budget / bin_bytes / size) {
            const Index bytes = element_count(tile) * tiles * bin_bytes;
            const Reservation memory = bytes > settings().block_bytes
                                           ? Reservation::require(bytes, "the groups")
                                           : Reservation();
            return retile(std::make_shared<BinsInTables>(rows, shape, tile), wanted, std::nullopt);
        }
    }
    return std::make_shared<BinsInOrder>(in_bin_order(rows, exceeds_cache), shape);
}

}  // namespace eindb

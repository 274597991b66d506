#include "core/exec/dense/reduce.h"

#include <algorithm>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/exec/dense/reduce_tile.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

// The tiles behind some results are shared out in spans, each with states of its own. More spans
// keep more threads busy, but a state should take in enough elements to be worth its merging.
constexpr Index max_spans = 64;
constexpr Index elements_per_state = 128;
/// The states of spans that wait to be merged, unless there are threads for more.
constexpr Index waiting_state_bytes = Index{2} << 20U;

Grid input_boxes(const DenseTensor& input) {
    // States are wider than short elements, and there may be one for each.
    const Index elements = std::min(box_elements(input.dtype()), box_elements(DType::float32));
    return Grid::with_grain(input.shape(), input.grain(), elements);
}

class ReducedTensor final : public DenseTensor {
public:
    ReducedTensor(DensePtr input, const Axes& axes, const ReductionKernel& kernel)
        : DenseTensor(kernel.dtype, without_axes(input->shape(), axes)),
          input_(std::move(input)),
          axes_(axes),
          reducer_(kernel.reducer),
          divisor_(kernel.divisor),
          cell_(input_boxes(*input_).cell()),
          kept_(shape(), without_axes(cell_, axes)),
          tiles_(pick(input_->shape(), axes), pick(cell_, axes)),
          reduced_(input_->rank()),
          position_steps_(input_->rank()) {
        const Shape steps = row_major_strides(tiles_.shape());
        for (std::size_t i = 0; i < axes.size(); ++i) {
            reduced_[axes[i]] = true;
            position_steps_[axes[i]] = steps[i];
        }
    }

    Shape grain() const override { return without_axes(input_->grain(), axes_); }

    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        std::vector<Region> parts;
        kept_.for_each_overlap(
            region, [&](const Grid::Overlap& overlap) { parts.push_back(overlap.in_region); });
        counted_parallel_for(std::ssize(parts), [&](Index part) {
            compute(subregion(region, parts[part]), out.slice(parts[part]));
        });
    }

private:
    /// `results` lie in one cell of `kept_`.
    void compute(const Region& results, const Array& out) const {
        const Buffer states = reduce_all(results, out.size());
        const Array target = out.is_contiguous() ? out : Array::allocate(dtype(), out.shape());
        reducer_->finish(states.get(), divisor_, target.mutable_data(), out.size());
        if (!out.is_contiguous()) copy_elements(target, out);
    }

    Buffer reduce_all(const Region& results, Index count) const {
        const Index tiles = tiles_.size();
        if (tiles <= 1) return reduce_span(results, count, 0, tiles);
        const Index depth = element_count(shape_of(tiles_.region(0)));
        const Index span =
            std::max(ceil_div(tiles, max_spans), ceil_div(elements_per_state, depth));
        const Index spans = ceil_div(tiles, span);
        const Index bytes = count * reducer_->state_size;
        const Index wave = std::max(thread_count(), waiting_state_bytes / bytes);

        Buffer total;
        const CountedLoop loop(tiles);
        for (Index first = 0; first < spans; first += wave) {
            std::vector<Buffer> states(std::min(wave, spans - first));
            parallel_for(std::ssize(states), [&](Index i) {
                const Index begin = (first + i) * span;
                const Index end = std::min(begin + span, tiles);
                const CountedLoop::Step step(loop, end - begin);
                states[i] = reduce_span(results, count, begin, end);
            });
            for (Buffer& next : states) {
                if (total) {
                    reducer_->merge(next.get(), total.get(), count);
                } else {
                    total = std::move(next);
                }
            }
        }
        return total;
    }

    /// The states of `count` results after the tiles from `begin` to `end`.
    Buffer reduce_span(const Region& results, Index count, Index begin, Index end) const {
        Buffer states = allocate_buffer(count * reducer_->state_size);
        reducer_->start(states.get(), count);
        Region region = results;
        for (const std::size_t axis : axes_) {
            region.insert(region.begin() + static_cast<std::ptrdiff_t>(axis), Range{});
        }
        const CountedLoop loop(end - begin);
        for (Index tile = begin; tile < end; ++tile) {
            const CountedLoop::Step step(loop);
            check_job();
            const Region reduced = tiles_.region(tile);
            Index position = 0;
            for (std::size_t i = 0; i < axes_.size(); ++i) {
                region[axes_[i]] = reduced[i];
                position += reduced[i].start * position_steps_[axes_[i]];
            }
            reduce_tile(*reducer_, input_->read(region), {reduced_, position, position_steps_},
                        states.get());
        }
        return states;
    }

    DensePtr input_;
    Axes axes_;
    const Reducer* reducer_;
    double divisor_;
    /// One box of the input, and the boxes' cuts across the kept axes and across the reduced ones.
    Shape cell_;
    Grid kept_;
    Grid tiles_;
    std::vector<bool> reduced_;
    Shape position_steps_;
};

}  // namespace

DensePtr reduce(DensePtr input, const Axes& axes, const ReductionKernel& kernel) {
    return std::make_shared<const ReducedTensor>(std::move(input), axes, kernel);
}

}  // namespace eindb::dense

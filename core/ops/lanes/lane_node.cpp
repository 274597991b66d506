#include "core/ops/lanes/lane_node.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/tensor/staging.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// A tensor of which only the lanes in `window` exist.
class SomeLanes final : public DenseTensor {
public:
    SomeLanes(const Shape& shape, const Range& window, DensePtr lanes)
        : DenseTensor(lanes->dtype(), shape),
          window_(lane_region(shape, window)),
          lanes_(std::move(lanes)) {}

    Array read(const Region& region) const override {
        return lanes_->read(relative_to(window_, region));
    }

private:
    Region window_;
    DensePtr lanes_;
};

/// Claims memory for up to `lanes` at once, and leaves in `lanes` how many that is.
Reservation reserve_lanes(Index& lanes, Index lane_bytes, const std::string& purpose) {
    const auto share = static_cast<Index>(Reservation::capacity() / 2);
    for (lanes = std::min(lanes, share / lane_bytes); lanes > 1; lanes /= 2) {
        if (auto memory = Reservation::attempt(lanes * lane_bytes)) return std::move(*memory);
    }
    lanes = 1;
    if (lane_bytes <= settings().block_bytes) return {};
    return Reservation::require(lane_bytes, purpose);
}

}  // namespace

Region lane_region(const Shape& shape, const Range& lanes) {
    Region region = whole(shape);
    region[0] = lanes;
    return region;
}

Shape box_shape(const DenseTensor& x) {
    return Grid::with_grain(x.shape(), x.grain(), box_elements(x.dtype())).cell();
}

Array read_lanes(const DenseTensor& x, const Range& lanes) {
    const Region region = lane_region(x.shape(), lanes);
    Array values = Array::allocate(x.dtype(), shape_of(region));
    read_parallel(x, region, values);
    return values;
}

Region LaneNode::demand(std::size_t input, const Region& window) const {
    return lane_region(inputs()[input].shape(), window[0]);
}

TensorPtr LaneNode::lower(const Lowering& plan) const {
    const DType dtype = type().dtype;
    const Range window = plan.window()[0];
    const auto shape_for = [&](Index lanes) {
        return shape_of(lane_region(type().shape, {0, lanes}));
    };

    std::vector<DensePtr> operands;
    for (std::size_t input = 0; input < inputs().size(); ++input) {
        check_dense_extent(shape_of(demand(input, plan.window())));
        operands.push_back(plan.dense(input));
    }

    // A group is the work of one thread, and a batch is what is in memory at once.
    Index group = std::min(box_shape(*operands[0])[0], window.count);
    Index batch = std::min(group * 4 * thread_count(), window.count);
    const Index lane_bytes = checked_add(working_bytes(), byte_count(dtype, shape_for(1)));
    const Reservation memory = reserve_lanes(batch, lane_bytes, describe());
    group = std::min(group, batch);

    const auto writer = scratch().dense_writer(dtype, shape_for(window.count));
    for (Index first = 0; first < window.count; first += batch) {
        const Index count = std::min(batch, window.count - first);
        const Array out = Array::allocate(dtype, shape_for(count));
        parallel_for(ceil_div(count, group), [&](Index number) {
            const Range part{number * group, std::min(group, count - number * group)};
            compute(operands, {window.at(first + part.start), part.count, window.step},
                    out.slice(lane_region(out.shape(), part)));
        });
        writer->write({out.data(), out.size_bytes()});
    }
    if (window.count == type().shape[0]) return writer->finish();
    return std::make_shared<SomeLanes>(type().shape, window, writer->finish());
}

}  // namespace eindb

#include <algorithm>
#include <numeric>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/exec/dense/unit_step.h"
#include "core/exec/dense/windows.h"
#include "core/kernels/taps.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

Shape valid_shape(Shape shape, const Shape& kernel) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] -= kernel[axis] - 1;
    return shape;
}

/// Where each element of a box of `shape` lies in a contiguous array that has these `strides`.
std::vector<Index> offsets_in(const Shape& shape, const Shape& strides) {
    std::vector<Index> offsets;
    Coordinate place(shape.size());
    do {
        offsets.push_back(
            std::inner_product(place.begin(), place.end(), strides.begin(), Index{0}));
    } while (advance(place, shape));
    return offsets;
}

class Correlation final : public UnitStepTensor {
public:
    Correlation(DensePtr x, DensePtr kernel)
        : UnitStepTensor(x->dtype(), valid_shape(x->shape(), kernel->shape())),
          x_(std::move(x)),
          kernel_(std::move(kernel)) {}

    /// Thick enough that boxes do not mostly read each other's elements, if that is affordable.
    Shape grain() const override {
        Shape plain = grown_cell(shape(), x_->grain(), 1);
        Shape thick = plain;
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            const Index margin = std::min(kernel_->shape()[axis] - 1, Index{32});
            thick[axis] = std::clamp(2 * margin, plain[axis], std::max(plain[axis], shape()[axis]));
        }
        return cell_count(thick) <= 4.0 * box_elements(dtype()) ? thick : plain;
    }

private:
    /// Each sum takes its taps in row-major order, however the kernel is cut into parts.
    Array compute(const Region& region) const override {
        Array sums = Array::zeros(dtype(), shape_of(region));
        const Grid parts = kernel_parts(region);
        for (Index number = 0; number < parts.size(); ++number) {
            add_part(parts.region(number), region, sums);
        }
        return sums;
    }

    /// Parts so small that each needs only a few boxes of the input.
    Grid kernel_parts(const Region& region) const {
        const Index box = box_elements(dtype());
        for (Index taps = std::min<Index>(box, 1024);; taps /= 2) {
            Grid parts = Grid::sequential(kernel_->shape(), taps);
            const Shape needed = shape_of(correlation_demand(region, parts.region(0)));
            if (taps == 1 || cell_count(needed) <= 8.0 * box) return parts;
        }
    }

    void add_part(const Region& part, const Region& region, const Array& sums) const {
        check_job();
        const Array weights = kernel_->read(part).contiguous();
        const Array values = x_->read(correlation_demand(region, part)).contiguous();
        const Shape strides = row_major_strides(values.shape());
        const std::vector<Index> offsets = offsets_in(weights.shape(), strides);

        // The axes past the kernel's last long one are one run, in the values as in the sums.
        Shape runs = sums.shape();
        Index length = 1;
        for (bool is_whole = true; is_whole && !runs.empty(); runs.pop_back()) {
            length *= runs.back();
            is_whole = part[runs.size() - 1].count == 1;
        }
        const std::size_t size = item_size(dtype());
        std::byte* out = sums.mutable_data();
        for (const Index first : offsets_in(runs, strides)) {
            add_taps(dtype(), {weights.data(), offsets.data(), weights.size()},
                     values.data() + first * size, out, length);
            out += length * size;
        }
    }

    DensePtr x_;
    DensePtr kernel_;
};

}  // namespace

Region correlation_demand(const Region& window, const Region& taps) {
    Region region = without_steps(window);
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        region[axis].start += taps[axis].start;
        region[axis].count += taps[axis].count - 1;
    }
    return region;
}

DensePtr correlate(DensePtr x, DensePtr kernel) {
    check_dense_extent(kernel->shape());
    return std::make_shared<Correlation>(std::move(x), std::move(kernel));
}

}  // namespace eindb::dense

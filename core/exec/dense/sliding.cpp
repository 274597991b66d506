#include <algorithm>

#include "core/exec/dense/windows.h"

namespace eindb::dense {
namespace {

Shape sliding_shape(Shape shape, std::size_t axis, Index length) {
    shape[axis] -= length - 1;
    shape.push_back(length);
    return shape;
}

class SlidingWindows final : public DenseTensor {
public:
    SlidingWindows(DensePtr input, std::size_t axis, Index length)
        : DenseTensor(input->dtype(), sliding_shape(input->shape(), axis, length)),
          input_(std::move(input)),
          axis_(axis) {}

    Shape grain() const override {
        Shape grain = input_->grain();
        grain[axis_] = std::min(grain[axis_], shape()[axis_]);
        grain.push_back(1);
        return grain;
    }

    Array read(const Region& region) const override {
        const Range& starts = region[axis_];
        const Range& offsets = region.back();
        const Region covered = sliding_demand(region, axis_);
        if (covered[axis_].count > 2 * starts.count * offsets.count) return read_scattered(region);

        const Array values = input_->read(covered);
        const Index stride = values.strides()[axis_];
        Shape strides = values.strides();
        strides[axis_] = starts.count > 1 ? stride * starts.step : 0;
        strides.push_back(offsets.count > 1 ? stride * offsets.step : 0);
        return {dtype(), shape_of(region), strides, values.data(), values.owner()};
    }

private:
    /// For steps so long that most of what they span is not wanted: one read for each start, or
    /// for each offset if those are fewer.
    Array read_scattered(const Region& region) const {
        Array out = Array::allocate(dtype(), shape_of(region));
        const bool by_start = region[axis_].count < region.back().count;
        const Range& fewer = by_start ? region[axis_] : region.back();
        const Range& more = by_start ? region.back() : region[axis_];
        Shape strides(out.strides().begin(), out.strides().end() - 1);
        Index stride = out.strides().back();
        if (by_start) std::swap(stride, strides[axis_]);

        Region source(region.begin(), region.end() - 1);
        for (Index i = 0; i < fewer.count; ++i) {
            source[axis_] = {fewer.at(i) + more.start, more.count, more.step};
            input_->read_into(
                source, {dtype(), shape_of(source), strides, out.data() + i * stride, nullptr});
        }
        return out;
    }

    DensePtr input_;
    std::size_t axis_;
};

}  // namespace

Region sliding_demand(Region window, std::size_t axis) {
    const Range offsets = window.back();
    window.pop_back();
    const Index first = window[axis].start + offsets.start;
    window[axis] = {first, window[axis].last() + offsets.last() + 1 - first};
    return window;
}

DensePtr sliding_windows(DensePtr x, std::size_t axis, Index length) {
    return std::make_shared<SlidingWindows>(std::move(x), axis, length);
}

}  // namespace eindb::dense

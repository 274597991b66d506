#include <algorithm>
#include <utility>

#include "core/base/grid.h"
#include "core/base/job.h"
#include "core/exec/dense/operations.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"
#include "core/tensor/view.h"

namespace eindb::dense {
namespace {

/// A reshape splits into groups of neighbouring axes that hold the same elements on both sides, as
/// [6, 4] to [2, 3, 4] splits into {6: 2, 3} and {4: 4}. Each is handled on its own.
struct AxisGroup {
    std::size_t in_begin = 0;
    std::size_t in_end = 0;
    std::size_t out_begin = 0;
    std::size_t out_end = 0;
};

/// A box of the input that holds a region of the output.
struct Cover {
    Region box;
    /// Where the region's elements lie in a contiguous copy of the box, counted in elements.
    Index offset = 0;
    Shape strides;
    /// The output axis to split, should the box hold too much else.
    std::size_t split_axis = 0;
};

class Regrouping {
public:
    Regrouping(Shape in, Shape out)
        : in_(std::move(in)),
          out_(std::move(out)),
          in_strides_(in_.size()),
          out_strides_(out_.size()) {
        // Working from the back gives each axis its stride within its group.
        for (std::size_t i = in_.size(), o = out_.size(); i > 0 || o > 0;) {
            AxisGroup group{i, i, o, o};
            Index in_size = 1;
            Index out_size = 1;
            do {
                if (i > 0 && (in_size <= out_size || o == 0)) {
                    in_strides_[--i] = in_size;
                    in_size = checked_multiply(in_size, in_[i]);
                } else {
                    out_strides_[--o] = out_size;
                    out_size = checked_multiply(out_size, out_[o]);
                }
            } while (in_size != out_size);
            group.in_begin = i;
            group.out_begin = o;
            last_first_.push_back(group);
        }
    }

    /// With `strided`, the box may skip elements; otherwise it grows with the region.
    Cover cover(const Region& region, bool strided) const {
        Cover cover{Region(in_.size()), 0, Shape(out_.size())};
        Index later_elements = 1;
        double worst_waste = 0;
        for (const AxisGroup& group : last_first_) {
            const Stretch run = stretch_of(group, region);
            const Index unit = strided && run.step != 0 ? cover_exactly(group, run, cover.box) : 0;
            const Index corner = unit != 0 ? run.first : cover_loosely(group, run, cover.box);
            cover.offset += (run.first - corner) * later_elements;
            for (std::size_t axis = group.out_begin; axis < group.out_end; ++axis) {
                if (region[axis].count == 1) continue;
                cover.strides[axis] = region[axis].step * out_strides_[axis] /
                                      std::max<Index>(unit, 1) * later_elements;
            }

            Index covered = 1;
            for (std::size_t i = group.in_begin; i < group.in_end; ++i)
                covered *= cover.box[i].count;
            const double waste = static_cast<double>(covered) / static_cast<double>(run.count);
            if (run.count > 1 && waste > worst_waste) {
                worst_waste = waste;
                cover.split_axis = run.outermost_axis;
            }
            later_elements = checked_multiply(later_elements, covered);
        }
        return cover;
    }

private:
    /// A region's elements within one group, as flat offsets.
    struct Stretch {
        Index first = 0;
        Index last = 0;
        Index count = 1;
        Index step = 0;  ///< Set if only one axis varies.
        std::size_t outermost_axis = 0;
    };

    Stretch stretch_of(const AxisGroup& group, const Region& region) const {
        Stretch run;
        for (std::size_t axis = group.out_end; axis-- > group.out_begin;) {
            const Range& range = region[axis];
            run.first += range.start * out_strides_[axis];
            run.last += range.last() * out_strides_[axis];
            if (range.count == 1) continue;
            run.step = run.count == 1 ? range.step * out_strides_[axis] : 0;
            run.count *= range.count;
            run.outermost_axis = axis;
        }
        return run;
    }

    Index digit(Index offset, std::size_t axis) const {
        return offset / in_strides_[axis] % in_[axis];
    }

    /// Succeeds, returning the run's step, if the run walks along just one input axis.
    Index cover_exactly(const AxisGroup& group, const Stretch& run, Region& box) const {
        bool found = false;
        for (std::size_t axis = group.in_begin; axis < group.in_end; ++axis) {
            box[axis] = {digit(run.first, axis), 1, 1};
            const Range walk{box[axis].start, run.count, run.step / in_strides_[axis]};
            if (!found && run.step % in_strides_[axis] == 0 && walk.last() < in_[axis]) {
                box[axis] = walk;
                found = true;
            }
        }
        return found ? run.step : 0;
    }

    /// The smallest box of whole rows around the run. Returns the offset of its corner.
    Index cover_loosely(const AxisGroup& group, const Stretch& run, Region& box) const {
        Index corner = 0;
        bool spanning = false;
        for (std::size_t axis = group.in_begin; axis < group.in_end; ++axis) {
            const Index low = spanning ? 0 : digit(run.first, axis);
            const Index high = spanning ? in_[axis] - 1 : digit(run.last, axis);
            box[axis] = {low, high - low + 1, 1};
            corner += low * in_strides_[axis];
            spanning |= high != low;
        }
        return corner;
    }

    Shape in_;
    Shape out_;
    Shape in_strides_;
    Shape out_strides_;
    std::vector<AxisGroup> last_first_;
};

class ReshapedTensor final : public DenseTensor {
public:
    ReshapedTensor(DensePtr input, const Shape& shape)
        : DenseTensor(input->dtype(), shape),
          input_(std::move(input)),
          regrouping_(input_->shape(), shape) {}

    Array read(const Region& region) const override {
        const Cover cover = regrouping_.cover(region, true);
        if (is_tight(cover, region)) return arranged(cover, region);
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        const Cover cover = regrouping_.cover(region, true);
        if (is_tight(cover, region)) return copy_elements(arranged(cover, region), out);
        check_job();
        const Index count = region[cover.split_axis].count;
        Region half = whole(out.shape());
        for (const Range range : {Range{0, count / 2, 1}, Range{count / 2, count - count / 2, 1}}) {
            half[cover.split_axis] = range;
            read_into(subregion(region, half), out.slice(half));
        }
    }

    /// A run as long as the input's band, which was made short enough.
    Shape grain() const override {
        const Index band =
            try_element_count(band_cell(input_->shape(), input_->grain())).value_or(1);
        return grown_cell(shape(), Shape(rank(), 1), std::min(band, 4 * box_elements(dtype())));
    }

private:
    /// A column of a narrow matrix wastes as much however it is split, so one box of that will do.
    bool is_tight(const Cover& cover, const Region& region) const {
        const Index covered = element_count(shape_of(cover.box));
        const Index wanted = element_count(shape_of(region));
        return covered <= 2 * wanted + 256 ||
               covered <= std::min(64 * wanted, box_elements(dtype()));
    }

    Array arranged(const Cover& cover, const Region& region) const {
        const Array box = input_->read(cover.box).contiguous();
        const auto item = static_cast<Index>(item_size(dtype()));
        Shape strides = cover.strides;
        for (Index& stride : strides) stride *= item;
        return {dtype(), shape_of(region), std::move(strides), box.data() + cover.offset * item,
                box.owner()};
    }

    DensePtr input_;
    Regrouping regrouping_;
};

}  // namespace

std::optional<IndexMap> unit_axes_map(const Shape& input, const Shape& shape) {
    IndexMap map{std::vector<IndexMap::InputAxis>(input.size()), shape};
    std::size_t next = 0;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (input[axis] == 1) continue;
        while (next < shape.size() && shape[next] == 1) ++next;
        if (next == shape.size() || shape[next] != input[axis]) return std::nullopt;
        map.input_axes[axis].follows = next++;
    }
    return map;
}

DensePtr reshape(const DensePtr& input, const Shape& shape, const Region& window) {
    if (input->shape() == shape) return input;
    if (const auto map = unit_axes_map(input->shape(), shape)) return strided_view(input, *map);
    const Array* array = input->array();
    if (array != nullptr && array->is_contiguous()) return array_tensor(array->reshaped(shape));
    // An array is cheap enough to read in any order.
    const DensePtr ordered =
        array != nullptr ? input
                         : in_row_major(input, reshape_demand(input->shape(), shape, window));
    return std::make_shared<ReshapedTensor>(ordered, shape);
}

Region reshape_demand(const Shape& input, const Shape& shape, const Region& window) {
    if (shape_of(window) == shape) return whole(input);
    return Regrouping(input, shape).cover(window, false).box;
}

}  // namespace eindb::dense

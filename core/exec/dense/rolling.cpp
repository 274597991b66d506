#include <fmt/format.h>

#include <algorithm>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/dense/unit_step.h"
#include "core/exec/dense/windows.h"
#include "core/tensor/entries.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

Array as_dtype(const Array& values, DType dtype) {
    if (values.dtype() == dtype) return values;
    return sparse::cast_values(values.reshaped({values.size()}), dtype).reshaped(values.shape());
}

class RollingTensor final : public UnitStepTensor {
public:
    RollingTensor(DensePtr x, const Rolling& rolling, DType dtype, Shape cell)
        : UnitStepTensor(dtype, x->shape()),
          x_(std::move(x)),
          rolling_(rolling),
          cell_(std::move(cell)) {}

    Shape grain() const override { return cell_; }

private:
    /// The kernel takes one column at a time, so a few are first laid out as padded lines.
    Array compute(const Region& region) const override {
        const auto& [run, axis, before] = rolling_;
        const Axes across = axes_except({axis}, rank());
        const Axes axis_last = joined(across, {axis});
        const Region source = rolling_.demand(shape(), region);
        const Array columns = x_->read(source).transposed(axis_last);
        const Index count = region[axis].count;
        const Index length = count + run.length - 1;
        const Range filled{source[axis].start - (region[axis].start - before), source[axis].count};

        const Array out = Array::allocate(dtype(), pick(shape_of(region), axis_last));
        const Grid strips =
            Grid::sequential(pick(shape_of(region), across),
                             std::max<Index>(box_elements(DType::float64) / length, 1));
        for (Index number = 0; number < strips.size(); ++number) {
            check_job();
            const Region strip = strips.region(number);
            const Array lines = Array::allocate(DType::float64, joined(shape_of(strip), {length}));
            if (filled.count < length)
                std::fill_n(lines.mutable_data<double>(), lines.size(), run.padding);
            copy_elements(
                as_dtype(columns.slice(joined(strip, {Range{0, filled.count}})), DType::float64),
                lines.slice(joined(whole(shape_of(strip)), {filled})));

            const Array target = out.slice(joined(strip, {Range{0, count}}));
            const bool is_direct = dtype() == DType::float64;
            const Array results =
                is_direct ? target : Array::allocate(DType::float64, target.shape());
            for (Index line = 0; line < lines.size() / length; ++line) {
                roll(run, region[axis].start, count, lines.data<double>() + line * length,
                     results.mutable_data<double>() + line * count);
            }
            if (!is_direct) copy_elements(as_dtype(results, dtype()), target);
        }
        return out.transposed(inverse_of(axis_last));
    }

    DensePtr x_;
    Rolling rolling_;
    Shape cell_;
};

}  // namespace

Region Rolling::demand(const Shape& shape, const Region& window) const {
    Region region = without_steps(window);
    const Index first = std::max<Index>(region[axis].start - before, 0);
    const Index after = std::min(run.length - 1 - before, shape[axis] - 1 - region[axis].last());
    region[axis] = {first, region[axis].last() + after + 1 - first};
    return region;
}

DensePtr Rolling::of(DensePtr x, DType dtype, const Region& window) const {
    // A cell spans a few runs, so that reading their overlap twice costs little.
    const Region wanted = without_steps(window);
    Shape cell = x->grain();
    cell[axis] *= ceil_div(checked_multiply(run.length, 4), cell[axis]);
    cell = grown_cell(shape_of(wanted), cell, 1);
    const Index span = checked_add(cell[axis], run.length);
    const Index line_bytes =
        checked_multiply(span, static_cast<Index>(item_size(x->dtype()) + item_size(dtype)));
    const Index share = static_cast<Index>(Reservation::capacity() / 2) / thread_count();
    if (const Index lines = std::max<Index>(share / line_bytes, 1);
        element_count(cell) / cell[axis] > lines) {
        const Shape columns = replaced(cell, axis, Index{1});
        cell = replaced(grown_cell(columns, Shape(cell.size(), 1), lines), axis, cell[axis]);
        x = retile(x, demand(x->shape(), window), cell);
    }
    DensePtr results = std::make_shared<RollingTensor>(x, *this, dtype, cell);

    const Index cell_bytes =
        checked_add(checked_multiply(line_bytes, element_count(cell) / cell[axis]),
                    checked_add(byte_count(DType::float64, {2, span}),
                                run.length * RollingWindow::state_bytes));
    if (cell_bytes <= 16 * settings().block_bytes) return results;
    const Index cells = std::min(Grid(shape_of(wanted), cell).size(), thread_count());
    const Reservation memory = Reservation::require(checked_multiply(cell_bytes, cells),
                                                    fmt::format("a window of {}", run.length));
    return retile(results, wanted, std::nullopt);
}

}  // namespace eindb::dense

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/dense/unit_step.h"
#include "core/exec/dense/windows.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

class RollingTensor final : public UnitStepTensor {
public:
    RollingTensor(DensePtr x, const RollingWindow& run, Index before, Shape cell)
        : UnitStepTensor(x->dtype(), x->shape()),
          x_(std::move(x)),
          run_(run),
          before_(before),
          cell_(std::move(cell)) {}

    Shape grain() const override { return cell_; }

private:
    /// The kernel takes one column at a time, so a few are first laid out as lines, between NaNs.
    Array compute(const Region& region) const override {
        const Region source = rolling_demand(shape(), run_.length, before_, region);
        const Array columns = x_->read(source).transposed({0, 2, 1});
        const Index count = region[1].count;
        const Index length = count + run_.length - 1;
        const Range filled{source[1].start - (region[1].start - before_), source[1].count};

        const Array out = Array::allocate(dtype(), {region[0].count, region[2].count, count});
        auto* results = out.mutable_data<double>();
        const Grid strips = Grid::sequential({region[0].count, region[2].count},
                                             std::max<Index>(box_elements(dtype()) / length, 1));
        for (Index number = 0; number < strips.size(); ++number) {
            check_job();
            const Region strip = strips.region(number);
            const Array lines = Array::allocate(dtype(), {strip[0].count, strip[1].count, length});
            if (filled.count < length) {
                std::fill_n(lines.mutable_data<double>(), lines.size(),
                            std::numeric_limits<double>::quiet_NaN());
            }
            copy_elements(columns.slice({strip[0], strip[1], {0, filled.count}}),
                          lines.slice({{0, strip[0].count}, {0, strip[1].count}, filled}));
            for (Index first = 0; first < lines.size(); first += length, results += count) {
                roll(run_, region[1].start, count, lines.data<double>() + first, results);
            }
        }
        return out.transposed({0, 2, 1});
    }

    DensePtr x_;
    RollingWindow run_;
    Index before_;
    Shape cell_;
};

}  // namespace

Region rolling_demand(const Shape& shape, Index length, Index before, const Region& window) {
    Region region = without_steps(window);
    const Index first = std::max<Index>(region[1].start - before, 0);
    const Index after = std::min(length - 1 - before, shape[1] - 1 - region[1].last());
    region[1] = {first, region[1].last() + after + 1 - first};
    return region;
}

DensePtr rolling(DensePtr x, const RollingWindow& run, Index before, const Region& window) {
    // A cell spans a few runs, so that reading their overlap twice costs little.
    const Region wanted = without_steps(window);
    Shape cell = x->grain();
    cell[1] = std::max(cell[1], checked_multiply(run.length, 4));
    cell = grown_cell(shape_of(wanted), cell, 1);
    const Index line_bytes = byte_count(x->dtype(), {2, checked_add(cell[1], run.length)});
    const Index share = static_cast<Index>(Reservation::capacity() / 2) / thread_count();
    if (cell[0] * cell[2] > std::max<Index>(share / line_bytes, 1)) {
        const Shape columns =
            grown_cell({cell[0], cell[2]}, {1, 1}, std::max<Index>(share / line_bytes, 1));
        cell = {columns[0], cell[1], columns[1]};
        x = retile(x, rolling_demand(x->shape(), run.length, before, window), cell);
    }
    DensePtr results = std::make_shared<RollingTensor>(x, run, before, cell);

    const Index cell_bytes = checked_add(checked_multiply(line_bytes, cell[0] * cell[2] + 1),
                                         run.length * RollingWindow::state_bytes);
    if (cell_bytes <= 16 * settings().block_bytes) return results;
    const Index cells = std::min(Grid(shape_of(wanted), cell).size(), thread_count());
    const Reservation memory = Reservation::require(checked_multiply(cell_bytes, cells),
                                                    fmt::format("a window of {}", run.length));
    return retile(results, wanted, std::nullopt);
}

}  // namespace eindb::dense

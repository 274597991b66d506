#include <algorithm>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Replaces contiguous [outer, rows, width] components by their running sums, which go on from the
/// [outer, width] `totals` and leave the new totals there.
template <class T>
void accumulate_rows(T* values, T* totals, Index outer, Index rows, Index width) {
    for (Index plane = 0; plane < outer; ++plane, totals += width) {
        if (width == 1) {
            T total = *totals;
            for (Index row = 0; row < rows; ++row, ++values) *values = total += *values;
            *totals = total;
            continue;
        }
        for (Index row = 0; row < rows; ++row, values += width) {
            for (Index i = 0; i < width; ++i) values[i] = totals[i] += values[i];
        }
    }
}

/// Running sums along the middle axis of three. One pass notes the totals at evenly spaced rows;
/// a read then starts from the checkpoint before it. The spacing changes no bit of the result.
class RunningSums final : public DenseTensor {
public:
    RunningSums(DensePtr x, const Region& window)
        : DenseTensor(x->dtype(), x->shape()),
          x_(std::move(x)),
          window_(window),
          spacing_(std::max<Index>(box_elements(dtype()) / shape()[2], least_spacing)) {
        check_dense_extent({window[0].count, window[1].last() + 1, window[2].count});
        if (allocate_checkpoints()) compute_checkpoints();
    }

    Shape grain() const override {
        Shape grain = x_->grain();
        grain[1] = std::max(grain[1], std::min(spacing_, box_elements(dtype())));
        return grain;
    }

    Array read(const Region& region) const override {
        const Range& rows = region[1];
        const Index passed = rows.start / spacing_;
        const Array totals = initial_totals(region);
        if (passed > 0) copy_elements(checkpoint(region, passed - 1), totals);

        const Index batch = rows_per_batch(totals);
        if (rows.step == 1 && rows.start == passed * spacing_ && rows.count <= batch) {
            return advance_over({region[0], rows, region[2]}, totals);
        }
        Array out = Array::allocate(dtype(), shape_of(region));
        for (Index first = passed * spacing_; first <= rows.last(); first += batch) {
            const Index count = std::min(batch, rows.last() + 1 - first);
            const Array sums = advance_over({region[0], {first, count}, region[2]}, totals);
            const Range wanted = rows.positions_within(first, first + count);
            if (wanted.count == 0) continue;
            const Range source{rows.at(wanted.start) - first, wanted.count, rows.step};
            copy_elements(at_rows(sums, source), at_rows(out, wanted));
        }
        return out;
    }

private:
    /// Keeps the checkpoints small beside the tensor.
    static constexpr Index least_spacing = 16;

    static Array at_rows(const Array& array, const Range& rows) {
        return array.slice({{0, array.shape()[0]}, rows, {0, array.shape()[2]}});
    }

    Index rows_per_batch(const Array& totals) const {
        return std::max<Index>(box_elements(dtype()) / totals.size(), 1);
    }

    /// Minus zero, the one float that changes nothing when it is added.
    Array initial_totals(const Region& region) const {
        const Scalar zero = Scalar::complex(-0.0, -0.0).cast(dtype());
        Array totals = Array::allocate(dtype(), {region[0].count, 1, region[2].count});
        copy_elements(Array::filled(zero, totals.shape()), totals);
        return totals;
    }

    Array advance_over(const Region& region, const Array& totals) const {
        check_job();
        Array sums = Array::allocate(dtype(), shape_of(region));
        x_->read_into(region, sums);
        const Index width = region[2].count * (is_complex(dtype()) ? 2 : 1);
        if (is_integer(dtype())) {
            accumulate_rows(sums.mutable_data<std::uint64_t>(),
                            totals.mutable_data<std::uint64_t>(), region[0].count, region[1].count,
                            width);
        } else {
            accumulate_rows(sums.mutable_data<double>(), totals.mutable_data<double>(),
                            region[0].count, region[1].count, width);
        }
        return sums;
    }

    /// The totals before row `(number + 1) * spacing_`, for the region's columns.
    Array checkpoint(const Region& region, Index number) const {
        const Region columns = relative_to({window_[0], window_[2]}, {region[0], region[2]});
        return checkpoints_.slice({columns[0], {number, 1}, columns[1]});
    }

    /// Widens the spacing until the checkpoints fit, and says whether any are left.
    bool allocate_checkpoints() {
        for (; spacing_ <= window_[1].last(); spacing_ = checked_multiply(spacing_, 2)) {
            const Shape shape{window_[0].count, window_[1].last() / spacing_, window_[2].count};
            const auto bytes = static_cast<std::size_t>(byte_count(dtype(), shape));
            if (const Buffer memory = allocate_if_room(bytes)) {
                checkpoints_ = Array::over(dtype(), shape, memory);
                return true;
            }
        }
        return false;
    }

    void compute_checkpoints() {
        const Shape cell = box_shape(*x_);
        const Grid tiles({window_[0].count, window_[2].count}, {cell[0], cell[2]});
        parallel_for(tiles.size(), [&](Index tile) {
            const Region columns = subregion({window_[0], window_[2]}, tiles.region(tile));
            Region region{columns[0], {}, columns[1]};
            const Array totals = initial_totals(region);
            const Index batch = rows_per_batch(totals);
            for (Index number = 0; number < checkpoints_.shape()[1]; ++number) {
                for (Index row = 0; row < spacing_; row += batch) {
                    region[1] = {number * spacing_ + row, std::min(batch, spacing_ - row)};
                    advance_over(region, totals);
                }
                copy_elements(totals, checkpoint(region, number));
            }
        });
    }

    DensePtr x_;
    Region window_;
    Index spacing_;
    Array checkpoints_;
};

}  // namespace

DensePtr running_sums(DensePtr x, const Region& window) {
    return std::make_shared<RunningSums>(std::move(x), window);
}

}  // namespace eindb::dense

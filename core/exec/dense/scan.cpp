#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/grain.h"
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

/// The running results of `combine` over contiguous [outer, rows, width] `values`. Unless they
/// `begin` the axis they go on from the [outer, 1, width] `totals`, where they leave the last row.
Array combine_rows(Kernel combine, const Array& values, const Array& totals, bool begin) {
    Array results = Array::allocate(values.dtype(), values.shape());
    const auto width = static_cast<std::size_t>(values.shape()[2]);
    const std::size_t row_bytes = width * item_size(values.dtype());
    const Index rows = values.shape()[1];
    const std::byte* in = values.data();
    std::byte* out = results.mutable_data();
    for (Index plane = 0; plane < values.shape()[0]; ++plane) {
        std::byte* total = totals.mutable_data() + plane * row_bytes;
        for (Index row = 0; row < rows; ++row, in += row_bytes, out += row_bytes) {
            if (row == 0 && begin) {
                std::memcpy(out, in, row_bytes);
                continue;
            }
            const std::array<const void*, 2> operands{row == 0 ? total : out - row_bytes, in};
            combine(operands.data(), out, width);
        }
        std::memcpy(total, out - row_bytes, row_bytes);
    }
    return results;
}

/// Running results along the middle axis of three. One pass notes the totals at evenly spaced
/// rows; a read then starts from the checkpoint before it. The spacing changes no bit of the
/// result.
class ScanTensor final : public DenseTensor {
public:
    /// `x` must suit row-major order, or its grain and the spacing would span a vast box.
    /// Without a kernel to `combine` with, it adds.
    ScanTensor(DensePtr x, Kernel combine, const Region& window)
        : DenseTensor(x->dtype(), x->shape()),
          x_(std::move(x)),
          combine_(combine),
          window_(window),
          spacing_(std::max<Index>(box_elements(dtype()) / shape()[2], least_spacing)),
          checkpoint_count_(window[1].last() / spacing_),
          checkpoints_(BufferPool().allocate(
              byte_count(dtype(), {window[0].count, checkpoint_count_, window[2].count}))) {
        if (checkpoint_count_ > 0) compute_checkpoints();
    }

    Shape grain() const override {
        Shape grain = x_->grain();
        grain[1] = std::max(grain[1], spacing_);
        return grain;
    }

    Array read(const Region& region) const override {
        const Range& rows = region[1];
        const Index passed = rows.start / spacing_;
        const Array totals = initial_totals(region);
        if (passed > 0) load_checkpoint(region, passed - 1, totals);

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
        if (combine_ != nullptr) {
            return combine_rows(combine_, x_->read(region).contiguous(), totals,
                                region[1].start == 0);
        }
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

    /// Checkpoint `number` holds the totals before row `(number + 1) * spacing_`. The other two are
    /// positions in the window.
    std::size_t offset_of(Index outer, Index number, Index column) const {
        return ((outer * checkpoint_count_ + number) * window_[2].count + column) *
               item_size(dtype());
    }

    void load_checkpoint(const Region& region, Index number, const Array& totals) const {
        const Region part = relative_to({window_[0], window_[2]}, {region[0], region[2]});
        const Index width = part[1].last() - part[1].start + 1;
        const Array stored = Array::allocate(dtype(), {part[0].count, 1, width});
        const std::size_t row_bytes = width * item_size(dtype());
        for (Index i = 0; i < part[0].count; ++i) {
            checkpoints_.read(offset_of(part[0].at(i), number, part[1].start),
                              {stored.mutable_data() + i * row_bytes, row_bytes});
        }
        copy_elements(stored.slice({{0, part[0].count}, {0, 1}, {0, part[1].count, part[1].step}}),
                      totals);
    }

    void store_checkpoint(const Region& part, Index number, const Array& totals) const {
        const std::size_t row_bytes = part[1].count * item_size(dtype());
        for (Index i = 0; i < part[0].count; ++i) {
            checkpoints_.write(offset_of(part[0].at(i), number, part[1].start),
                               {totals.data() + i * row_bytes, row_bytes});
        }
    }

    void compute_checkpoints() {
        const Shape cell = box_shape(*x_);
        const Grid tiles({window_[0].count, window_[2].count}, {cell[0], cell[2]});
        parallel_for(tiles.size(), [&](Index tile) {
            const Region columns = subregion({window_[0], window_[2]}, tiles.region(tile));
            Region region{columns[0], {}, columns[1]};
            const Array totals = initial_totals(region);
            const Index batch = rows_per_batch(totals);
            for (Index number = 0; number < checkpoint_count_; ++number) {
                for (Index row = 0; row < spacing_; row += batch) {
                    region[1] = {number * spacing_ + row, std::min(batch, spacing_ - row)};
                    advance_over(region, totals);
                }
                store_checkpoint(tiles.region(tile), number, totals);
            }
        });
    }

    DensePtr x_;
    Kernel combine_;
    Region window_;
    Index spacing_;
    Index checkpoint_count_;
    HeldBuffer checkpoints_;
};

}  // namespace

DensePtr running_sums(const DensePtr& x, const Region& window) {
    return running_results(x, nullptr, window);
}

DensePtr running_results(const DensePtr& x, Kernel combine, const Region& window) {
    const Region needed{window[0], {0, window[1].last() + 1}, window[2]};
    check_dense_extent(shape_of(needed));
    return std::make_shared<ScanTensor>(in_row_major(x, needed), combine, window);
}

}  // namespace eindb::dense

#include "core/exec/dense/row_copy.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/base/job.h"
#include "core/exec/dense/scratch.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/entries.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// `fixed_item` is the size of an element, or 0 for a wide string.
template <Index fixed_item>
void copy_rows_of(const Array& from, Index first_row, std::span<const RowMove> moves,
                  const Array& to) {
    const Index item = fixed_item != 0 ? fixed_item : static_cast<Index>(item_size(to.dtype()));
    const Index width = to.shape()[2];
    const Index from_row = from.strides()[1];
    const Index from_column = from.strides()[2];
    const Index to_row = to.strides()[1];
    const Index to_column = to.strides()[2];
    const bool whole_rows = width >= 4 && from_column == item && to_column == item;

    for (Index outer = 0; outer < to.shape()[0]; ++outer) {
        const std::byte* source = from.data() + outer * from.strides()[0];
        std::byte* target = to.mutable_data() + outer * to.strides()[0];
        if (width == 1) {
            for (const RowMove move : moves)
                std::memcpy(target + move.to * to_row, source + (move.from - first_row) * from_row,
                            item);
            continue;
        }
        for (const RowMove move : moves) {
            const std::byte* in = source + (move.from - first_row) * from_row;
            std::byte* out = target + move.to * to_row;
            if (whole_rows) {
                std::memcpy(out, in, static_cast<std::size_t>(width * item));
                continue;
            }
            for (Index i = 0; i < width; ++i) {
                std::memcpy(out + i * to_column, in + i * from_column, item);
            }
        }
    }
}

/// A distribution sort. The result is cut into chunks and the source into bands, each of which
/// fits in memory. In both buffers, each chunk's rows are grouped by the band that they come from.
class BandedTake {
public:
    BandedTake(const DenseTensor& x, const DenseTensor& numbers)
        : x_(x),
          numbers_(numbers),
          row_bytes_(byte_count(x.dtype(), {x.shape()[2]})),
          memory_(Reservation::require(Reservation::capacity() / 4, "a gather")),
          band_rows_(std::max<Index>(half_memory() / row_bytes_, 1)),
          band_count_(ceil_div(x.shape()[1], band_rows_)),
          chunks_(numbers.shape(), {std::max<Index>(half_memory() / (2 * row_bytes_ + 32), 1)}) {}

    DensePtr run() {
        for (Index chunk = 0; chunk < chunks_.size(); ++chunk) spill_numbers(chunk);
        const auto writer =
            scratch_writer(x_.dtype(), {x_.shape()[0], numbers_.shape()[0], x_.shape()[2]});
        for (Index outer = 0; outer < x_.shape()[0]; ++outer) {
            for (Index band = 0; band < band_count_; ++band) spill_rows(outer, band);
            for (Index chunk = 0; chunk < chunks_.size(); ++chunk) {
                const Array rows = restore_order(chunk);
                writer->write({rows.data(), rows.size_bytes()});
            }
        }
        return writer->finish();
    }

private:
    Index half_memory() const { return static_cast<Index>(memory_.bytes() / 2); }
    Array allocate_rows(Index count) const {
        return Array::allocate(x_.dtype(), {1, count, x_.shape()[2]});
    }

    void spill_numbers(Index chunk) {
        const Region region = chunks_.region(chunk);
        const Array numbers = Array::allocate(DType::int64, shape_of(region));
        read_parallel(numbers_, region, numbers);
        const std::span<const Index> rows(numbers.data<Index>(), region[0].count);

        std::vector<Index> next(band_count_ + 1);
        for (const Index row : rows) ++next[row / band_rows_ + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        starts_.push_back(next);

        std::vector<RowMove> moves(rows.size());
        for (Index i = 0; i < region[0].count; ++i)
            moves[next[rows[i] / band_rows_]++] = {rows[i], i};
        moves_.write(region[0].start * sizeof(RowMove), std::as_bytes(std::span(moves)));
    }

    std::vector<RowMove> read_moves(Index first, Index count) const {
        std::vector<RowMove> moves(count);
        moves_.read(first * sizeof(RowMove), std::as_writable_bytes(std::span(moves)));
        return moves;
    }

    void spill_rows(Index outer, Index band) {
        const Index first_row = band * band_rows_;
        const Range rows{first_row, std::min(band_rows_, x_.shape()[1] - first_row)};
        std::optional<Array> source;
        for (Index chunk = 0; chunk < chunks_.size(); ++chunk) {
            const Index count = starts_[chunk][band + 1] - starts_[chunk][band];
            if (count == 0) continue;
            check_job();
            if (!source) {
                source = allocate_rows(rows.count);
                read_parallel(x_, {{outer, 1}, rows, {0, x_.shape()[2]}}, *source);
            }
            const Index first = chunk * chunks_.cell()[0] + starts_[chunk][band];
            std::vector<RowMove> moves = read_moves(first, count);
            for (Index i = 0; i < count; ++i) moves[i].to = i;
            const Array picked = allocate_rows(count);
            copy_rows(*source, first_row, moves, picked);
            rows_.write(first * row_bytes_, {picked.data(), picked.size_bytes()});
        }
    }

    Array restore_order(Index chunk) const {
        check_job();
        const Range range = chunks_.region(chunk)[0];
        const Array grouped = allocate_rows(range.count);
        rows_.read(range.start * row_bytes_, {grouped.mutable_data(), grouped.size_bytes()});
        std::vector<RowMove> moves = read_moves(range.start, range.count);
        for (Index i = 0; i < range.count; ++i) moves[i].from = i;
        Array ordered = allocate_rows(range.count);
        copy_rows(grouped, 0, moves, ordered);
        return ordered;
    }

    const DenseTensor& x_;
    const DenseTensor& numbers_;
    Index row_bytes_;
    Reservation memory_;
    Index band_rows_;
    Index band_count_;
    Grid chunks_;
    /// For each chunk, where each band's group begins in it.
    std::vector<std::vector<Index>> starts_;
    BufferPool pool_;
    HeldBuffer moves_ = pool_.allocate(checked_multiply(numbers_.shape()[0], sizeof(RowMove)));
    HeldBuffer rows_ = pool_.allocate(checked_multiply(numbers_.shape()[0], row_bytes_));
};

}  // namespace

void copy_rows(const Array& from, Index first_row, std::span<const RowMove> moves,
               const Array& to) {
    if (item_size(to.dtype()) > max_item_size) return copy_rows_of<0>(from, first_row, moves, to);
    sparse::visit_item_size(item_size(to.dtype()), [&]<std::size_t item>() {
        copy_rows_of<item>(from, first_row, moves, to);
    });
}

DensePtr take_rows_in_bands(const DenseTensor& x, const DenseTensor& numbers) {
    return BandedTake(x, numbers).run();
}

}  // namespace eindb::dense

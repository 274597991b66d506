#include <algorithm>
#include <bit>
#include <span>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "core/exec/dense/operations.h"
#include "core/exec/dense/row_copy.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Reading this much in vain costs about as much as starting another read.
constexpr Index worthwhile_gap_bytes = 2048;

/// Takes rows as they are asked for.
class TakenRows final : public DenseTensor {
public:
    /// `resident` says that any region of `x` is read for free.
    TakenRows(DensePtr x, DensePtr numbers, bool resident)
        : DenseTensor(x->dtype(), {x->shape()[0], numbers->shape()[0], x->shape()[2]}),
          x_(std::move(x)),
          numbers_(std::move(numbers)),
          resident_(resident) {}

    /// Single elements cost about as much as their numbers, and so are read as those want to be.
    Shape grain() const override {
        Shape grain = DenseTensor::grain();
        if (shape()[2] == 1) grain[1] = std::max(grain[1], numbers_->grain()[0]);
        return grain;
    }

    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        const Array numbers = numbers_->read({region[1]}).contiguous();
        std::vector<RowMove> moves(region[1].count);
        for (Index i = 0; i < region[1].count; ++i) moves[i] = {numbers.data<Index>()[i], i};

        const Index planes =
            resident_ ? region[0].count : box_elements(dtype()) / (x_->shape()[1] * x_->shape()[2]);
        if (planes > 0) {
            copy_planes(region, planes, moves, out);
        } else {
            copy_runs(region, moves, out);
        }
    }

private:
    static constexpr auto by_source = [](RowMove a, RowMove b) { return a.from < b.from; };

    /// For an `x` so short that several of its [rows, inner] planes make one read.
    void copy_planes(const Region& region, Index planes, std::span<const RowMove> moves,
                     const Array& out) const {
        Index low = moves[0].from;
        Index high = low;
        for (const RowMove move : moves) {
            low = std::min(low, move.from);
            high = std::max(high, move.from);
        }
        for (Index first = 0; first < region[0].count; first += planes) {
            const Range outer{first, std::min(planes, region[0].count - first)};
            copy_span(region, outer, {low, high - low + 1}, moves, out);
        }
    }

    /// Visits `x` in order, with one read for rows that lie close together in one block.
    void copy_runs(const Region& region, std::span<RowMove> moves, const Array& out) const {
        if (!std::is_sorted(moves.begin(), moves.end(), by_source)) {
            std::sort(moves.begin(), moves.end(), by_source);
        }
        const Index row_bytes = byte_count(dtype(), {x_->shape()[2]});
        const Index longest_gap = worthwhile_gap_bytes / row_bytes + 1;
        const auto block_rows = static_cast<Index>(
            std::bit_floor<std::uint64_t>(std::max<Index>(settings().block_bytes / row_bytes, 1)));

        for (Index outer = 0; outer < region[0].count; ++outer) {
            for (std::size_t begin = 0, end = 1; begin < moves.size(); begin = end++) {
                const Index first = moves[begin].from;
                const Index block_end = (first / block_rows + 1) * block_rows;
                while (end < moves.size() && moves[end].from < block_end &&
                       moves[end].from - moves[end - 1].from <= longest_gap) {
                    ++end;
                }
                copy_span(region, {outer, 1}, {first, moves[end - 1].from - first + 1},
                          moves.subspan(begin, end - begin), out);
            }
        }
    }

    /// Reads `rows` of `x` at the positions `outer` of the region.
    void copy_span(const Region& region, const Range& outer, const Range& rows,
                   std::span<const RowMove> moves, const Array& out) const {
        const Range planes{region[0].at(outer.start), outer.count, region[0].step};
        copy_rows(x_->read({planes, rows, region[2]}), rows.start, moves,
                  out.slice({outer, {0, region[1].count}, {0, region[2].count}}));
    }

    DensePtr x_;
    DensePtr numbers_;
    bool resident_;
};

bool is_ascending(const DenseTensor& numbers) {
    const Grid grid = boxes(numbers);
    Index previous = 0;
    for (Index box = 0; box < grid.size(); ++box) {
        check_job();
        const Array part = numbers.read(grid.region(box)).contiguous();
        const std::span<const Index> rows(part.data<Index>(), part.size());
        if (rows.front() < previous || !std::is_sorted(rows.begin(), rows.end())) return false;
        previous = rows.back();
    }
    return true;
}

/// Whether one box of the result after another would read the same blocks of `x`, as happens for
/// many short rows in no order.
bool revisits_blocks(const DenseTensor& x, const DenseTensor& numbers, Index count) {
    const Index block_rows = settings().block_bytes / byte_count(x.dtype(), {x.shape()[2]});
    return block_rows > 4 && x.shape()[1] > block_rows && count / 2 > x.shape()[1] / block_rows &&
           count > box_elements(x.dtype()) / x.shape()[2] && !is_ascending(numbers);
}

}  // namespace

DensePtr take_rows(DensePtr x, const DensePtr& numbers, Index count, bool exceeds_cache) {
    const bool takes_many = count > x->shape()[1] / 32;
    if (count > 16 && (takes_many || exceeds_cache)) {
        x = in_row_major(x, whole(x->shape()));
    }
    if (!revisits_blocks(*x, *numbers, count)) {
        return std::make_shared<TakenRows>(x, numbers, false);
    }

    if (takes_many && byte_count(x->dtype(), {x->shape()[2]}) < worthwhile_gap_bytes) {
        if (const Buffer memory = allocate_if_room(byte_count(x->dtype(), x->shape()))) {
            const Array copy = Array::over(x->dtype(), x->shape(), memory);
            read_parallel(*x, whole(x->shape()), copy);
            return std::make_shared<TakenRows>(array_tensor(copy), numbers, true);
        }
    }
    const Index plane_bytes = byte_count(x->dtype(), {x->shape()[1], x->shape()[2]});
    if (exceeds_cache && !stays_cached(plane_bytes)) {
        return take_rows_in_bands(*x, *numbers);
    }
    return std::make_shared<TakenRows>(x, numbers, false);
}

}  // namespace eindb::dense

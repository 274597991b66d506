#include "core/exec/dense/product.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/axes.h"
#include "core/base/job.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/kernels/gemm.h"
#include "core/kernels/table.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

using Extents = ProductParts<Shape>;

/// A product is cut into at least this many pieces of work where it can be. How it is cut changes
/// the last bits, so that must not follow the number of threads.
constexpr Index least_pieces = 8;

/// The extent and stride, in elements, of some axes taken as one, if they are evenly spaced.
std::optional<std::pair<Index, Index>> as_one_axis(const Array& array, std::size_t first,
                                                   std::size_t end) {
    Index extent = 1;
    Index stride = 0;
    for (std::size_t axis = end; axis-- > first;) {
        if (array.shape()[axis] == 1) continue;
        if (extent == 1) stride = array.strides()[axis];
        if (array.strides()[axis] != stride * extent) return std::nullopt;
        extent *= array.shape()[axis];
    }
    return std::pair(extent, stride / static_cast<Index>(item_size(array.dtype())));
}

/// The first matrix of an array whose axes are `batch` ones, `rows` ones, and then the columns.
std::optional<Matrix> first_matrix(const Array& array, std::size_t batch, std::size_t rows) {
    const auto down = as_one_axis(array, batch, batch + rows);
    const auto across = as_one_axis(array, batch + rows, array.rank());
    if (!down || !across) return std::nullopt;
    return Matrix{array.data(), down->first, across->first, down->second, across->second};
}

/// An array as a batch of matrices that BLAS accepts, copied if need be.
class MatrixBatch {
public:
    MatrixBatch(Array array, std::size_t batch, std::size_t rows) : array_(std::move(array)) {
        auto matrix = first_matrix(array_, batch, rows);
        if (!matrix || !(matrix->is_row_major() || matrix->is_column_major())) {
            array_ = array_.contiguous();
            matrix = first_matrix(array_, batch, rows);
        }
        first_ = *matrix;
    }

    Matrix at(const Coordinate& position) const {
        Matrix matrix = first_;
        for (std::size_t axis = 0; axis < position.size(); ++axis)
            matrix.data += position[axis] * array_.strides()[axis];
        return matrix;
    }

private:
    Array array_;
    Matrix first_;
};

Shape run_of(const Shape& shape, Index elements) {
    return grown_cell(shape, Shape(shape.size(), 1), std::max<Index>(elements, 1));
}

/// A box that grows first along the axes on which the operand has its runs. That of a transpose
/// then lies in one stored block too.
Shape box_along_runs(const DenseTensor& operand, const Shape& shape) {
    const Shape grain = operand.grain();
    Axes order = all_axes(shape.size());
    std::ranges::stable_partition(order, [&](std::size_t axis) { return grain[axis] == 1; });
    return pick(grown_cell(pick(shape, order), pick(grain, order), box_elements(operand.dtype())),
                inverse_of(order));
}

/// Follows the boxes of the larger operand, whose blocks are then multiplied where they lie.
Extents skinny_panels(const Extents& extents, const DenseTensor& a, const DenseTensor& b,
                      const ProductAxes& axes) {
    const Shape a_box = box_along_runs(a, extents.a());
    const Shape b_box = box_along_runs(b, extents.b());
    if (element_count(extents.left) >= element_count(extents.right)) {
        Extents panels = Extents::of_operands(a_box, extents.b(), axes);
        panels.inner.assign(a_box.end() - static_cast<Index>(axes.inner), a_box.end());
        return panels;
    }
    Extents panels = Extents::of_operands(extents.a(), b_box, axes);
    panels.batch.assign(b_box.begin(), b_box.begin() + static_cast<Index>(axes.batch));
    return panels;
}

/// BLAS repacks its operands on each call, so squares should be as large as memory and the need to
/// keep every thread busy allow.
Extents square_panels(const Extents& extents, DType dtype) {
    const auto smallest = static_cast<Index>(std::sqrt(box_elements(DType::float32)));
    const auto tiles_at = [&](Index height, Index width) {
        return element_count(extents.batch) * ceil_div(element_count(extents.left), height) *
               ceil_div(element_count(extents.right), width);
    };
    Index depth = 4 * smallest;
    const Index room = Reservation::capacity() / (4 * least_pieces * item_size(dtype));
    while (depth > smallest && depth * depth > room) depth /= 2;
    Index height = depth;
    Index width = depth;
    while (width > smallest && tiles_at(height, width) < least_pieces)
        (height == width ? height : width) /= 2;

    Extents panels{{},
                   run_of(extents.left, height),
                   run_of(extents.inner, depth),
                   run_of(extents.right, width)};
    const Index largest = std::max(
        {element_count(panels.a()), element_count(panels.b()), element_count(panels.result())});
    panels.batch = run_of(extents.batch, box_elements(dtype) / largest);
    return panels;
}

/// `operand`, or a copy of it in tiles if reading it in `panel`s would read much else each time.
DensePtr fit_to_panels(const DensePtr& operand, const Region& window, const Shape& panel) {
    const Shape touched = grown_cell(shape_of(window), operand->grain(), 1);
    double excess = 1;
    for (std::size_t axis = 0; axis < panel.size(); ++axis) {
        excess *=
            std::max(static_cast<double>(touched[axis]) / static_cast<double>(panel[axis]), 1.0);
    }
    const bool is_short_run = element_count(touched) <= box_elements(DType::float32) / 64;
    return excess <= 2 || is_short_run ? operand : retile(operand, window, panel);
}

/// Lets a bounded number of threads in at once, by `std::scoped_lock`.
class Gate {
public:
    explicit Gate(Index width) : free_(width) {}

    void lock() {
        std::unique_lock lock(mutex_);
        freed_.wait(lock, [this] { return free_ > 0; });
        --free_;
    }

    void unlock() {
        const std::scoped_lock lock(mutex_);
        ++free_;
        freed_.notify_one();
    }

private:
    std::mutex mutex_;
    std::condition_variable freed_;
    Index free_;
};

/// Panels do not shrink as threads grow, so only as many work at once as the memory allows.
Index tiles_at_once(const Extents& panels, DType dtype) {
    const double cells =
        cell_count(panels.a()) + cell_count(panels.b()) + cell_count(panels.result());
    const double fitting = static_cast<double>(Reservation::capacity()) /
                           (cells * static_cast<double>(item_size(dtype)));
    return std::max(least_pieces, static_cast<Index>(fitting));
}

class ProductTensor final : public DenseTensor {
public:
    ProductTensor(const DensePtr& a, const DensePtr& b, const ProductAxes& axes,
                  const Region& window)
        : ProductTensor(a, b, axes, Extents::of_operands(a->shape(), b->shape(), axes), window) {}

    Shape grain() const override { return panels_.result(); }

    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        const Grid tiles(out.shape(), panels_.result());
        counted_parallel_for(tiles.size(), [&](Index number) {
            const Region tile = tiles.region(number);
            compute_tile(subregion(region, tile), out.slice(tile));
        });
    }

private:
    ProductTensor(const DensePtr& a, const DensePtr& b, const ProductAxes& axes,
                  const Extents& full, const Region& window)
        : DenseTensor(a->dtype(), full.result()),
          axes_(axes),
          panels_(choose_panels(*a, *b, Extents::of_result(shape_of(window), full.inner, axes))),
          chunks_(full.inner, panels_.inner),
          gate_(tiles_at_once(panels_, dtype())) {
        const auto needed = ProductParts<Region>::of_result(window, whole(full.inner), axes);
        a_ = fit_to_panels(a, needed.a(), panels_.a());
        b_ = fit_to_panels(b, needed.b(), panels_.b());
        // With few tiles, threads share out the inner axes instead.
        const Index tiles = Grid(shape_of(window), panels_.result()).size();
        shares_ =
            tiles >= least_pieces ? 1 : std::min(chunks_.size(), ceil_div(2 * least_pieces, tiles));
    }

    Extents choose_panels(const DenseTensor& a, const DenseTensor& b,
                          const Extents& extents) const {
        check_dense_extent(extents.a());
        check_dense_extent(extents.b());
        check_dense_extent(extents.result());
        const Index narrowest = std::min(element_count(extents.left), element_count(extents.right));
        return narrowest <= skinny_extent ? skinny_panels(extents, a, b, axes_)
                                          : square_panels(extents, dtype());
    }

    void compute_tile(const Region& tile, const Array& out) const {
        const auto target = first_matrix(out, axes_.batch, axes_.left);
        if (shares_ == 1 && target && target->is_row_major())
            return multiply(tile, 0, chunks_.size(), out);

        std::vector<Array> sums(shares_);
        counted_parallel_for(shares_, [&](Index share) {
            sums[share] = Array::allocate(dtype(), out.shape());
            multiply(tile, chunks_.size() * share / shares_, chunks_.size() * (share + 1) / shares_,
                     sums[share]);
        });
        Array spare = Array::allocate(dtype(), out.shape());
        for (Index share = 1; share < shares_; ++share) {
            const std::array<const void*, 2> terms{sums[0].data(), sums[share].data()};
            add_kernel(dtype())(terms.data(), spare.mutable_data(), out.size());
            std::swap(sums[0], spare);
        }
        copy_elements(sums[0], out);
    }

    /// Sets `out` to the sum over the inner chunks from `first` to `end`.
    void multiply(const Region& tile, Index first, Index end, const Array& out) const {
        const std::scoped_lock turn(gate_);
        const MatrixBatch sums(out, axes_.batch, axes_.left);
        auto ranges = ProductParts<Region>::of_result(tile, {}, axes_);
        const Shape batch = shape_of(ranges.batch);
        const CountedLoop loop(end - first);
        for (Index chunk = first; chunk < end; ++chunk) {
            const CountedLoop::Step step(loop);
            check_job();
            ranges.inner = chunks_.region(chunk);
            const MatrixBatch left(a_->read(ranges.a()), axes_.batch, axes_.left);
            const MatrixBatch right(b_->read(ranges.b()), axes_.batch, axes_.inner);
            Coordinate position(batch.size());
            do {
                gemm(dtype(), left.at(position), right.at(position), sums.at(position),
                     chunk == first);
            } while (advance(position, batch));
        }
    }

    ProductAxes axes_;
    Extents panels_;
    Grid chunks_;
    mutable Gate gate_;
    DensePtr a_;
    DensePtr b_;
    Index shares_ = 1;
};

}  // namespace

DensePtr product(const DensePtr& a, const DensePtr& b, const ProductAxes& axes,
                 const Region& window) {
    const auto extents = Extents::of_operands(a->shape(), b->shape(), axes);
    if (is_empty(whole(extents.inner)))
        return array_tensor(Array::filled(Scalar::zero(a->dtype()), extents.result()));
    return std::make_shared<ProductTensor>(a, b, axes, window);
}

}  // namespace eindb::dense

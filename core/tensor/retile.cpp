#include "core/tensor/retile.h"

#include <algorithm>
#include <utility>

#include "core/base/axes.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/blocked.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// Tiles at fixed places in a spilled buffer.
class SpilledTiles final : public BlockedTensor {
public:
    SpilledTiles(DType dtype, Grid grid, Shape grain)
        : BlockedTensor(dtype, std::move(grid)),
          grain_(std::move(grain)),
          tile_bytes_(byte_count(dtype, this->grid().cell())),
          bytes_(BufferPool(BufferPool::Residence::never)
                     .allocate(checked_multiply(tile_bytes_, this->grid().size()))) {}

    void store(Index number, const Array& tile) const {
        const Array packed = tile.contiguous();
        bytes_.write(number * tile_bytes_, {packed.data(), packed.size_bytes()});
    }

    Array block(Index number) const override {
        const Shape shape = shape_of(grid().region(number));
        return Array::over(dtype(), shape,
                           bytes_.load(number * tile_bytes_, byte_count(dtype(), shape)));
    }

    Shape grain() const override { return grain_; }

private:
    Shape grain_;
    Index tile_bytes_;
    HeldBuffer bytes_;
};

/// The values of a window, at the coordinates that they have in the whole.
class WindowTensor final : public DenseTensor {
public:
    WindowTensor(Shape shape, Region window, DensePtr values)
        : DenseTensor(values->dtype(), std::move(shape)),
          window_(std::move(window)),
          values_(std::move(values)) {}

    Array read(const Region& region) const override {
        return values_->read(relative_to(window_, region));
    }
    Shape grain() const override { return values_->grain(); }

private:
    Region window_;
    DensePtr values_;
};

/// A reader in row-major order meets the fewest tiles if they have such a shape.
Shape row_major_run(const Shape& shape, Index elements) {
    return grown_cell(shape, Shape(shape.size(), 1), elements);
}

Shape common_cell(Shape a, const Shape& b) {
    std::ranges::transform(a, b, a.begin(), [](Index x, Index y) { return std::min(x, y); });
    return a;
}

/// The largest tile, up to a box, that nests in both the bands written and the cells read.
Shape tile_between(const Shape& written, const Shape& read, Index elements) {
    Shape tile = common_cell(written, read);
    while (element_count(tile) > elements) {
        Index& longest = *std::ranges::max_element(tile);
        longest = grown_cell({longest}, {1}, longest - 1)[0];
    }
    return tile;
}

/// An array over `buffer` to be filled in boxes of that shape. If they are narrower than a cache
/// line, as those of a transpose can be, it keeps their order, and only the tiles that are cut from
/// it turn.
Array laid_out_for(const Shape& box, DType dtype, const Shape& shape, const Buffer& buffer) {
    const auto item = static_cast<Index>(item_size(dtype));
    Axes order = all_axes(shape.size());
    if (!box.empty() && box.back() * item < cache_line_bytes)
        std::ranges::sort(order, {},
                          [&](auto axis) { return std::pair(box[axis] >= shape[axis], axis); });
    Shape strides = strides_over(shape, order);
    for (Index& stride : strides) stride *= item;
    return {dtype, shape, std::move(strides), buffer.get(), buffer};
}

/// Memory for one band: a quarter of the working memory, or what can be had.
Reservation reserve_band() {
    for (std::size_t bytes = std::min(Reservation::capacity() / 4, std::size_t{256} << 20U);
         bytes > 0; bytes /= 2) {
        if (auto reservation = Reservation::attempt(bytes)) return std::move(*reservation);
    }
    return {};
}

DensePtr spill_window(const DenseTensor& tensor, const Region& window,
                      const std::optional<Shape>& cell) {
    const DType dtype = tensor.dtype();
    const Shape shape = shape_of(window);
    const Reservation reservation = reserve_band();
    const Index box = box_elements(dtype);
    const Index band_elements = std::max<Index>(reservation.bytes() / item_size(dtype), box);

    Shape band = grown_cell(shape, tensor.grain(), band_elements);
    const Shape tile =
        cell ? tile_between(band, *cell, box)
             : row_major_run(common_cell(band, row_major_run(shape, band_elements)), box);
    for (std::size_t axis = 0; axis < band.size(); ++axis) {
        band[axis] = ceil_div(band[axis], tile[axis]) * tile[axis];
    }

    // Without a cell, the tiles are cut so that the band that a reader is in stays cached. They
    // ask for whole boxes, since a reader of narrow strips would load each tile many times.
    const Shape grain = cell ? tile : spilled_grain(dtype, shape, row_major_run(shape, box));
    const auto tiles = std::make_shared<SpilledTiles>(dtype, Grid(shape, tile), grain);
    const Grid bands(shape, band);
    const Buffer buffer = allocate_buffer(byte_count(dtype, band));
    const CountedLoop loop(bands.size());
    for (Index number = 0; number < bands.size(); ++number) {
        const CountedLoop::Step step(loop);
        const Region part = bands.region(number);
        const Array values = laid_out_for(box_shape(tensor), dtype, shape_of(part), buffer);
        read_parallel(tensor, subregion(window, part), values);

        std::vector<Grid::Overlap> overlaps;
        tiles->grid().for_each_overlap(part, [&](const auto& each) { overlaps.push_back(each); });
        parallel_for(std::ssize(overlaps), [&](Index i) {
            tiles->store(overlaps[i].number, values.slice(overlaps[i].in_region));
        });
    }
    return tiles;
}

DensePtr compute_window(const DenseTensor& tensor, const Region& window,
                        const std::optional<Shape>& cell) {
    const Shape shape = shape_of(window);
    check_dense_extent(shape);
    const Buffer buffer = allocate_if_room(byte_count(tensor.dtype(), shape));
    if (!buffer) return spill_window(tensor, window, cell);
    const Array values = Array::over(tensor.dtype(), shape, buffer);
    read_parallel(tensor, window, values);
    return array_tensor(values);
}

}  // namespace

DensePtr retile(const DensePtr& tensor, const Region& window, const std::optional<Shape>& cell) {
    return only_window(tensor->shape(), window, compute_window(*tensor, window, cell));
}

DensePtr only_window(const Shape& shape, const Region& window, DensePtr values) {
    if (values->shape() == shape) return values;
    return std::make_shared<WindowTensor>(shape, window, std::move(values));
}

}  // namespace eindb

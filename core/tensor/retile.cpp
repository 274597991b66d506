#include "core/tensor/retile.h"

#include <algorithm>
#include <utility>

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

/// The largest tile, up to a box, that nests in both the bands written and the cells read.
Shape tile_between(const Shape& written, const Shape& read, Index elements) {
    Shape tile(written.size());
    std::ranges::transform(written, read, tile.begin(),
                           [](Index a, Index b) { return std::min(a, b); });
    while (element_count(tile) > elements) {
        Index& longest = *std::ranges::max_element(tile);
        longest = grown_cell({longest}, {1}, longest - 1)[0];
    }
    return tile;
}

/// Memory for one band: a quarter of the working memory, or what can be had.
Reservation reserve_band() {
    for (std::size_t bytes = std::min(Reservation::capacity() / 4, std::size_t{64} << 20U);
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
    const Shape read = cell ? *cell : grown_cell(shape, Shape(shape.size(), 1), band_elements);
    const Shape tile = suits_row_major(tensor, window) && !cell
                           ? grown_cell(shape, Shape(shape.size(), 1), box)
                           : tile_between(band, read, box);
    for (std::size_t axis = 0; axis < band.size(); ++axis) {
        band[axis] = ceil_div(band[axis], tile[axis]) * tile[axis];
    }

    // Without a cell, the tiles are cut so that the band that a reader is in stays cached.
    const auto tiles = std::make_shared<SpilledTiles>(dtype, Grid(shape, tile),
                                                      cell ? tile : row_major_grain(dtype, shape));
    const Grid bands(shape, band);
    const Buffer buffer = allocate_buffer(byte_count(dtype, band));
    const CountedLoop loop(bands.size());
    for (Index number = 0; number < bands.size(); ++number) {
        const CountedLoop::Step step(loop);
        const Region part = bands.region(number);
        const Array values = Array::over(dtype, shape_of(part), buffer);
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

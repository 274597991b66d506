#include "core/tensor/traverse.h"

#include <algorithm>
#include <utility>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/tensor/grain.h"
#include "core/tensor/retile.h"

namespace eindb {
namespace {

/// The boxes of a transpose can be so narrow that many threads would write to each cache line of
/// `out`. This widens them, though only to a few blocks, since their memory is not claimed.
Shape grain_for_filling(const Array& out, const Shape& grain) {
    const Index most_bytes = 16 * settings().block_bytes;
    const auto item = static_cast<Index>(item_size(out.dtype()));
    if (out.strides().back() != item) return grain;
    Shape wider = grown_cell(out.shape(), grain, 1);
    while (wider.back() * item < cache_line_bytes && 2 * element_count(wider) * item <= most_bytes)
        wider.back() *= 2;
    return wider;
}

}  // namespace

Index batch_elements(DType dtype) {
    return box_elements(dtype) * std::clamp<Index>(4 * thread_count(), 8, 32);
}

Index box_elements(DType dtype) {
    // Narrow results tend to come from wider operands, so they get no more elements than float32.
    const auto item = static_cast<Index>(std::max<std::size_t>(item_size(dtype), 4));
    return std::max<Index>(settings().block_bytes / item, 1);
}

Grid boxes(const DenseTensor& tensor) {
    check_dense_extent(tensor.shape());
    return Grid::with_grain(tensor.shape(), tensor.grain(), box_elements(tensor.dtype()));
}

Shape box_shape(const DenseTensor& tensor) {
    return grown_cell(tensor.shape(), tensor.grain(), box_elements(tensor.dtype()));
}

void read_parallel(const DenseTensor& tensor, const Region& region, const Array& out) {
    if (is_empty(region)) return;
    const Index box = box_elements(tensor.dtype());
    if (out.size() <= box) return tensor.read_into(region, out);
    const Grid parts = Grid::with_grain(out.shape(), grain_for_filling(out, tensor.grain()), box);
    counted_parallel_for(parts.size(), [&](Index number) {
        const Region part = parts.region(number);
        tensor.read_into(subregion(region, part), out.slice(part));
    });
}

Array read_all(const DenseTensor& tensor) {
    const Array* array = tensor.array();
    if (array != nullptr && array->is_contiguous()) return *array;

    const Index bytes = byte_count(tensor.dtype(), tensor.shape());
    const Buffer buffer =
        bytes <= Settings{}.block_bytes
            ? allocate_buffer(bytes)
            : allocate_buffer(Reservation::require(bytes, to_string(tensor.type())));
    Array out = Array::over(tensor.dtype(), tensor.shape(), buffer);
    read_parallel(tensor, whole(tensor.shape()), out);
    return out;
}

RowMajorReader::RowMajorReader(DensePtr tensor)
    : tensor_(std::move(tensor)), bands_(choose_bands()) {}

Grid RowMajorReader::choose_bands() {
    const Shape shape = tensor_->shape();
    const DType dtype = tensor_->dtype();
    check_dense_extent(shape);
    const Index batch = batch_elements(dtype);
    if (element_count(shape) <= batch) return Grid::with_grain(shape, shape, batch);

    const Shape band = band_cell(shape, tensor_->grain());
    if (element_count(band) <= batch) return Grid::with_grain(shape, band, batch);

    const std::size_t bytes = byte_count(dtype, band);
    if (bytes <= Reservation::capacity() / 4) {
        if (auto reservation = Reservation::attempt(bytes)) {
            reservation_ = std::move(*reservation);
            return {shape, band};
        }
    }
    tensor_ = retile(tensor_, whole(shape), std::nullopt);
    return Grid::sequential(shape, batch);
}

std::optional<Array> RowMajorReader::next() {
    check_job();
    if (next_band_ == 0 || band_offset_ == band_.size()) {
        if (next_band_ == bands_.size()) return std::nullopt;
        band_ = {};  // Frees its memory for the next.
        const CountedLoop loop(bands_.size(), next_band_, next_band_ + 1);
        const CountedLoop::Step step(loop);
        const Region region = bands_.region(next_band_++);
        const Index count = element_count(shape_of(region));
        if (count <= box_elements(tensor_->dtype()) || tensor_->array() != nullptr) {
            band_ = tensor_->read(region).reshaped({count});
        } else {
            band_ = Array::allocate(tensor_->dtype(), {count});
            read_parallel(*tensor_, region, band_.reshaped(shape_of(region)));
        }
        band_offset_ = 0;
    }
    const Index count = std::min(batch_elements(tensor_->dtype()), band_.size() - band_offset_);
    band_offset_ += count;
    return band_.slice({{band_offset_ - count, count, 1}});
}

void discard(const TensorPtr& tensor) {
    if (tensor->is_sparse()) {
        const auto cursor = sparse_view(tensor)->scan(whole(tensor->shape()));
        while (cursor->next()) check_job();
        return;
    }
    const DensePtr dense = dense_view(tensor);
    const Grid grid = boxes(*dense);
    counted_parallel_for(grid.size(), [&](Index number) { dense->read(grid.region(number)); });
}

}  // namespace eindb

#include "core/tensor/grain.h"

#include <algorithm>
#include <utility>

#include "core/base/settings.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// All numbers count alike, and a wide string as many of them.
bool within_boxes(DType dtype, const Shape& cell, Index count) {
    const auto elements = try_element_count(cell);
    const DType measure = item_size(dtype) > max_item_size ? dtype : DType::float32;
    return elements && *elements <= count * box_elements(measure);
}

void widen(Shape& grain, const Shape& other, const Region& window) {
    for (std::size_t axis = 0; axis < grain.size(); ++axis) {
        grain[axis] = std::max(grain[axis], std::min(other[axis], window[axis].count));
    }
}

/// 256 numbers at the default block size: two crossed runs then span one box.
Index short_run(DType dtype) {
    const auto item = static_cast<Index>(std::max(item_size(dtype), max_item_size));
    return std::max<Index>(settings().block_bytes / 64 / item, 2);
}

/// Every thread holds several boxes, so a small budget cannot afford large ones. Short runs only
/// spread the cost of a read, so they give way, and blocks do not.
void shorten_runs(Shape& grain, const std::vector<DensePtr>& operands, const Region& window) {
    const Index affordable =
        static_cast<Index>(settings().memory_bytes / 128) / settings().block_bytes;
    const Index run = short_run(DType::float32);
    const auto is_affordable = [&] {
        return within_boxes(DType::float32, grain, std::max<Index>(affordable, 4));
    };
    if (is_affordable()) return;

    Shape least(grain.size(), std::max<Index>(run / 8, 1));
    for (const DensePtr& operand : operands) {
        const Shape own = operand->grain();
        if (cell_count(own) > static_cast<double>(run)) widen(least, own, window);
    }
    for (std::size_t axis = 0; axis < grain.size(); ++axis) {
        while (grain[axis] / 2 >= least[axis] && !is_affordable()) grain[axis] /= 2;
    }
}

/// A tensor that is cheap to read in any order.
class Unordered final : public DenseTensor {
public:
    explicit Unordered(DensePtr tensor)
        : DenseTensor(tensor->dtype(), tensor->shape()), tensor_(std::move(tensor)) {}

    Array read(const Region& region) const override { return tensor_->read(region); }
    void read_into(const Region& region, const Array& out) const override {
        tensor_->read_into(region, out);
    }

private:
    DensePtr tensor_;
};

}  // namespace

bool stays_cached(Index bytes) {
    return static_cast<std::size_t>(bytes) <= settings().memory_bytes / 4;
}

Shape row_major_grain(DType dtype, const Shape& shape) {
    return grown_cell(shape, Shape(shape.size(), 1), short_run(dtype));
}

Shape spilled_grain(DType dtype, const Shape& shape, const Shape& pieces) {
    const bool may_fit = std::cmp_less_equal(byte_count(dtype, shape), Reservation::capacity());
    return may_fit ? row_major_grain(dtype, shape) : pieces;
}

Shape band_cell(const Shape& shape, const Shape& grain) {
    Shape cell(shape.size());
    bool spanning = false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        cell[axis] =
            std::max<Index>(spanning ? shape[axis] : std::min(shape[axis], grain[axis]), 1);
        spanning |= cell[axis] > 1;
    }
    return cell;
}

Index revisited_bytes(const BlockedTensor& tensor, const Shape& cell) {
    const Shape& shape = tensor.shape();
    Shape span(shape.size());
    bool spanning = false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const Index block = std::min(tensor.grid().cell()[axis], shape[axis]);
        span[axis] = spanning ? shape[axis] : std::min(std::max(block, cell[axis]), shape[axis]);
        spanning |= block > cell[axis];
    }
    return byte_count(tensor.dtype(), span);
}

bool suits_row_major(const DenseTensor& tensor, const Region& window) {
    return within_boxes(tensor.dtype(), band_cell(shape_of(window), tensor.grain()), 4);
}

DensePtr in_row_major(const DensePtr& tensor, const Region& window) {
    if (suits_row_major(*tensor, window)) return tensor;
    // Stored tiles need no copy if those of one band stay in the cache.
    const auto* blocked = dynamic_cast<const BlockedTensor*>(tensor.get());
    if (blocked != nullptr && stays_cached(revisited_bytes(*blocked, Shape(tensor->rank(), 1))))
        return std::make_shared<Unordered>(tensor);
    return retile(tensor, window, std::nullopt);
}

Shape common_grain(std::vector<DensePtr>& operands, const Region& window) {
    Shape grain(window.size(), 1);
    for (const DensePtr& operand : operands) widen(grain, operand->grain(), window);
    const auto fits = [&](const DensePtr& x) { return within_boxes(x->dtype(), grain, 32); };
    if (std::ranges::all_of(operands, fits)) {
        shorten_runs(grain, operands, window);
        return grain;
    }

    grain.assign(window.size(), 1);
    for (DensePtr& operand : operands) {
        operand = in_row_major(operand, window);
        widen(grain, operand->grain(), window);
    }
    return grain;
}

}  // namespace eindb

#include "core/tensor/blocked.h"

#include <algorithm>

#include "core/base/settings.h"
#include "core/memory/buffer_pool.h"
#include "core/tensor/grain.h"

namespace eindb {

Array BlockedTensor::read(const Region& region) const {
    Index number = 0;
    Region in_cell = region;
    for (std::size_t axis = 0; axis < region.size(); ++axis) {
        const Index extent = grid_.cell()[axis];
        const Index cell = region[axis].start / extent;
        if (region[axis].last() / extent != cell) {
            Array out = Array::allocate(dtype(), shape_of(region));
            read_into(region, out);
            return out;
        }
        number = number * grid_.counts()[axis] + cell;
        in_cell[axis].start -= cell * extent;
    }
    return block(number).slice(in_cell);
}

void BlockedTensor::read_into(const Region& region, const Array& out) const {
    grid_.for_each_overlap(region, [&](const Grid::Overlap& overlap) {
        copy_elements(block(overlap.number).slice(overlap.in_cell), out.slice(overlap.in_region));
    });
}

Shape BlockedTensor::grain() const {
    if (grid_.is_sequential() && stays_cached(byte_count(dtype(), shape())))
        return row_major_grain(dtype(), shape());
    return grown_cell(shape(), grid_.cell(), 1);
}

Array BlockedTensor::load_block(Index number, const HeldBuffer& bytes) const {
    return Array::over(dtype(), shape_of(grid_.region(number)), bytes.load(0, bytes.size()));
}

Grid block_grid(DType dtype, const Shape& shape) {
    const auto item = static_cast<Index>(item_size(dtype));
    return Grid::sequential(shape, std::max<Index>(settings().block_bytes / item, 1));
}

}  // namespace eindb

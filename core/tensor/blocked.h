#pragma once

#include "core/base/grid.h"
#include "core/tensor/tensor.h"

namespace eindb {

class HeldBuffer;

/// A dense tensor kept as the cells of a grid. Reads that fall in one block borrow it.
class BlockedTensor : public DenseTensor {
public:
    const Grid& grid() const { return grid_; }

    /// The elements of one cell, in its shape. A block of zeros can be `Array::filled`.
    virtual Array block(Index number) const = 0;

    Array read(const Region& region) const override;
    void read_into(const Region& region, const Array& out) const override;
    /// Whole blocks, if they are tiles or the tensor is too large to stay in the cache.
    Shape grain() const override;
    bool is_materialized() const final { return true; }

protected:
    BlockedTensor(DType dtype, Grid grid)
        : DenseTensor(dtype, grid.shape()), grid_(std::move(grid)) {}

    /// Block `number`, from a buffer that holds just its elements.
    Array load_block(Index number, const HeldBuffer& bytes) const;

private:
    Grid grid_;
};

/// The sequential grid for a new tensor, after `settings().block_bytes`.
Grid block_grid(DType dtype, const Shape& shape);

}  // namespace eindb

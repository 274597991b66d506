#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/grid.h"
#include "core/tensor/staging.h"

namespace eindb {

/// Cuts a stream of row-major bytes into the blocks of `block_grid`, for a subclass to store.
class BlockCutter : public DenseWriter {
public:
    void write(std::span<const std::byte> bytes) final;
    DensePtr finish() final;

protected:
    using Blocks = std::vector<std::span<const std::byte>>;

    /// The rows written decide the first extent; `shape[0]` does only if rows have no elements.
    /// Bytes wait until they make `blocks_at_once` blocks, which a subclass can store in parallel.
    BlockCutter(DType dtype, const Shape& shape, Index blocks_at_once = 1);

    DType dtype() const { return dtype_; }
    /// The shape of block `number`, unless the rows end within it.
    Shape full_extents(Index number) const { return shape_of(band_.region(number % band_.size())); }

    /// Takes the next blocks, in order. They may be unaligned, and are valid only during the call.
    virtual void store(const Blocks& blocks) = 0;
    /// The tensor whose cells are the blocks that were stored.
    virtual DensePtr assemble(Grid grid) = 0;

private:
    std::size_t block_bytes(Index number) const;
    /// Stores the whole blocks that `bytes` start with, and returns the rest.
    std::span<const std::byte> cut(std::span<const std::byte> bytes);

    DType dtype_;
    Index stated_rows_;
    /// The blocks of as many leading rows as one block spans; those of later rows repeat them.
    Grid band_;
    Index blocks_cut_ = 0;
    Index total_bytes_ = 0;
    Index blocks_at_once_;
    /// The start of the next blocks, and how long they will be together.
    Buffer waiting_;
    std::size_t waiting_bytes_ = 0;
    std::size_t awaited_bytes_ = 0;
};

}  // namespace eindb

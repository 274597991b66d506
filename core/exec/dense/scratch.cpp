#include "core/exec/dense/scratch.h"

#include <span>

#include "core/memory/buffer_pool.h"
#include "core/tensor/block_cutter.h"
#include "core/tensor/blocked.h"
#include "core/tensor/grain.h"

namespace eindb::dense {
namespace {

class ScratchTensor final : public BlockedTensor {
public:
    ScratchTensor(DType dtype, Grid grid, std::vector<HeldBuffer> blocks)
        : BlockedTensor(dtype, std::move(grid)), blocks_(std::move(blocks)) {}

    Array block(Index number) const override { return load_block(number, blocks_[number]); }

    Shape grain() const override { return spilled_grain(dtype(), shape(), BlockedTensor::grain()); }

private:
    std::vector<HeldBuffer> blocks_;
};

class ScratchWriter final : public BlockCutter {
public:
    ScratchWriter(DType dtype, const Shape& shape) : BlockCutter(dtype, shape) {}

private:
    void store(const Blocks& blocks) override {
        for (const std::span<const std::byte> block : blocks) blocks_.push_back(pool_.keep(block));
    }

    DensePtr assemble(Grid grid) override {
        if (blocks_.empty()) return array_tensor(Array::allocate(dtype(), grid.shape()));
        const auto tensor =
            std::make_shared<ScratchTensor>(dtype(), std::move(grid), std::move(blocks_));
        return tensor->grid().size() == 1 ? array_tensor(tensor->block(0)) : tensor;
    }

    BufferPool pool_;
    std::vector<HeldBuffer> blocks_;
};

}  // namespace

std::unique_ptr<DenseWriter> scratch_writer(DType dtype, const Shape& shape) {
    return std::make_unique<ScratchWriter>(dtype, shape);
}

}  // namespace eindb::dense

#include "core/tensor/staging.h"

#include <utility>
#include <vector>

#include "core/base/job.h"
#include "core/sparse/settled.h"
#include "core/sparse/sorter.h"
#include "core/tensor/array_tensor.h"
#include "core/tensor/block_cutter.h"
#include "core/tensor/blocked.h"
#include "core/tensor/held_blocks.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

class ScratchTensor final : public BlockedTensor {
public:
    ScratchTensor(DType dtype, Grid grid, std::vector<HeldBlockPtr> blocks)
        : BlockedTensor(dtype, std::move(grid)), blocks_(std::move(blocks)) {}

    Array block(Index number) const override {
        return blocks_[number]->load().reshaped(shape_of(grid().region(number)));
    }

private:
    std::vector<HeldBlockPtr> blocks_;
};

class ScratchWriter final : public BlockCutter {
public:
    ScratchWriter(DType dtype, const Shape& shape)
        : BlockCutter(dtype, shape), keeper_(largest_block_bytes()) {}

private:
    void store(const Blocks& blocks) override {
        const auto item = static_cast<Index>(item_size(dtype()));
        for (const std::span<const std::byte> block : blocks) {
            blocks_.push_back(
                keeper_.keep({dtype(), {std::ssize(block) / item}, {item}, block.data(), nullptr}));
        }
    }

    DensePtr assemble(Grid grid) override {
        if (blocks_.empty()) return array_tensor(Array::allocate(dtype(), grid.shape()));
        if (blocks_.size() == 1) return array_tensor(blocks_[0]->load().reshaped(grid.shape()));
        return std::make_shared<ScratchTensor>(dtype(), std::move(grid), std::move(blocks_));
    }

    BlockKeeper keeper_;
    std::vector<HeldBlockPtr> blocks_;
};

class Scratch final : public Stager {
public:
    std::unique_ptr<DenseWriter> dense_writer(DType dtype, const Shape& shape) override {
        return std::make_unique<ScratchWriter>(dtype, shape);
    }
    std::unique_ptr<SparseWriter> sparse_writer(DType dtype, const Shape& shape) override {
        return sparse::scratch_writer(dtype, shape);
    }
};

SparsePtr stage_entries(const SparseTensor& tensor, const Region& window, Stager& stager) {
    const auto writer = stager.sparse_writer(tensor.dtype(), tensor.shape());
    const auto cursor = tensor.scan(window);
    while (const auto entries = cursor->next()) {
        check_job();
        writer->write(*entries);
    }
    return writer->finish();
}

}  // namespace

Stager& scratch() {
    static Scratch instance;
    return instance;
}

TensorPtr stage(const TensorPtr& tensor, Stager& stager) {
    if (tensor->is_sparse())
        return stage_entries(*sparse_view(tensor), whole(tensor->shape()), stager);
    RowMajorReader reader(dense_view(tensor));
    const auto writer = stager.dense_writer(tensor->dtype(), tensor->shape());
    while (const auto batch = reader.next()) writer->write({batch->data(), batch->size_bytes()});
    return writer->finish();
}

TensorPtr materialize(const TensorPtr& tensor) {
    return materialize(tensor, whole(tensor->shape()));
}

TensorPtr materialize(const TensorPtr& tensor, const Region& window) {
    if (sparse::is_settled(*tensor)) return tensor;
    if (tensor->is_sparse()) return stage_entries(*sparse_view(tensor), window, scratch());
    const bool is_kept = ArrayTensor::array_of(*tensor) != nullptr ||
                         dynamic_cast<const BlockedTensor*>(tensor.get()) != nullptr;
    return is_kept ? tensor : retile(dense_view(tensor), window, std::nullopt);
}

}  // namespace eindb

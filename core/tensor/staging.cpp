#include "core/tensor/staging.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/sparse/settled.h"
#include "core/sparse/sorter.h"
#include "core/tensor/array_tensor.h"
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

class ScratchWriter final : public DenseWriter {
public:
    /// Until the rows are counted, the grid of one layer of cells says how long each block is.
    ScratchWriter(DType dtype, const Shape& shape)
        : dtype_(dtype),
          shape_(shape),
          layer_(one_layer(dtype, shape)),
          keeper_(byte_count(dtype, layer_.cell())) {}

    void write(std::span<const std::byte> bytes) override {
        while (!bytes.empty()) {
            if (filled_ == 0) start_block();
            const std::size_t count = std::min(bytes.size(), block_.size_bytes() - filled_);
            std::memcpy(block_.mutable_data() + filled_, bytes.data(), count);
            bytes = bytes.subspan(count);
            filled_ += count;
            if (filled_ == block_.size_bytes()) end_block();
        }
    }

    DensePtr finish() override {
        if (filled_ != 0) end_block();
        if (!shape_.empty() && layer_.size() != 0) {
            shape_[0] = elements_ / element_count(Shape(shape_.begin() + 1, shape_.end()));
        }
        ensure(elements_ == element_count(shape_), "whole rows are staged");
        if (elements_ == 0) return array_tensor(Array::allocate(dtype_, shape_));
        if (blocks_.size() == 1) return array_tensor(blocks_[0]->load().reshaped(shape_));
        return std::make_shared<ScratchTensor>(dtype_, Grid(shape_, layer_.cell()),
                                               std::move(blocks_));
    }

private:
    static Grid one_layer(DType dtype, Shape shape) {
        if (shape.empty()) return block_grid(dtype, shape);
        shape[0] = 1;
        const Shape cell = block_grid(dtype, shape).cell();
        shape[0] = cell[0];
        return {shape, cell};
    }

    void start_block() {
        ensure(layer_.size() != 0, "an empty tensor is given no bytes");
        const Region region = layer_.region(std::ssize(blocks_) % layer_.size());
        block_ = Array::allocate(dtype_, {element_count(shape_of(region))});
    }

    void end_block() {
        const auto count = static_cast<Index>(std::exchange(filled_, 0) / item_size(dtype_));
        blocks_.push_back(keeper_.keep(block_.slice({{0, count, 1}})));
        elements_ += count;
    }

    DType dtype_;
    Shape shape_;
    Grid layer_;
    BlockKeeper keeper_;
    std::vector<HeldBlockPtr> blocks_;
    Array block_;
    std::size_t filled_ = 0;
    Index elements_ = 0;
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

#include "storage/values/stager.h"

#include <utility>

#include "core/base/parallel.h"
#include "core/tensor/block_cutter.h"
#include "storage/values/block.h"
#include "storage/values/page_writer.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {
namespace {

constexpr std::string_view staged_name = "(being written)";

class BlockStager final : public BlockCutter {
public:
    BlockStager(Blobs& blobs, DType dtype, const Shape& shape)
        : BlockCutter(dtype, shape), blobs_(blobs) {}

private:
    void store(const Blocks& blocks) override {
        std::vector<SlotPtr> slots(blocks.size());
        parallel_for(std::ssize(blocks), [&](Index i) {
            slots[i] = new_block(blobs_, lent(blocks[i]), Staging::on_disk);
        });
        for (SlotPtr& slot : slots) {
            if (slot) changes_.emplace_back(block_key(next_block_), std::move(slot));
            ++next_block_;
        }
    }

    DensePtr assemble(Grid grid) override {
        Content staged{{dtype(), grid.shape(), Layout::dense},
                       grid.cell(),
                       SlotTable().with(std::move(changes_))};
        return dense_view(
            StoredTensor::tensor(blobs_, std::move(staged), std::string(staged_name), nullptr));
    }

    Blobs& blobs_;
    SlotTable::Changes changes_;
    Index next_block_ = 0;
};

class PageStager final : public SparseWriter {
public:
    PageStager(Blobs& blobs, DType dtype, const Shape& shape)
        : blobs_(blobs),
          content_(Content::zeros({dtype, shape, Layout::sparse})),
          pages_(blobs, dtype, shape.size()) {}

    void write(const Entries& entries) override { pages_.add(entries); }

    SparsePtr finish() override {
        const Content staged = content_.with(content_.table.with(pages_.finish()));
        return sparse_view(StoredTensor::tensor(blobs_, staged, std::string(staged_name), nullptr));
    }

private:
    Blobs& blobs_;
    Content content_;
    PageWriter pages_;
};

}  // namespace

std::unique_ptr<DenseWriter> BlobStager::dense_writer(DType dtype, const Shape& shape) {
    return std::make_unique<BlockStager>(blobs_, dtype, shape);
}

std::unique_ptr<SparseWriter> BlobStager::sparse_writer(DType dtype, const Shape& shape) {
    return std::make_unique<PageStager>(blobs_, dtype, shape);
}

}  // namespace eindb::storage

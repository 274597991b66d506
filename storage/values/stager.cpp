#include "storage/values/stager.h"

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "core/exec/scratch.h"
#include "core/tensor/block_cutter.h"
#include "storage/values/block.h"
#include "storage/values/page_writer.h"
#include "storage/values/stored_tensor.h"

namespace eindb::storage {
namespace {

TensorPtr staged_tensor(const Blobs& blobs, Content content) {
    return StoredTensor::tensor(blobs, std::move(content), {.name = "(being written)"});
}

class BlockStager final : public BlockCutter {
public:
    BlockStager(Blobs& blobs, Content zeros, Predecessor predecessor)
        : BlockCutter(zeros.type.dtype, zeros.type.shape, std::min<Index>(4 * thread_count(), 16)),
          blobs_(blobs),
          content_(std::move(zeros)),
          predecessor_(std::move(predecessor)) {}

private:
    void store(const Blocks& blocks) override {
        const auto key = [&](Index i) {
            return big_endian(static_cast<std::uint64_t>(next_block_ + i));
        };
        std::vector<SlotPtr> slots(blocks.size());
        parallel_for(std::ssize(blocks), [&](Index i) {
            const BlockForm form{dtype(), full_extents(next_block_ + i),
                                 content_.packing.compression, content_.chain == Chain::block};
            slots[i] = new_block(blobs_, lent(blocks[i]), form.cut_to(blocks[i].size()),
                                 predecessor_.slot_for(content_, key(i)), Staging::on_disk);
        });
        for (Index i = 0; i < std::ssize(slots); ++i) {
            if (slots[i]) changes_.emplace_back(key(i), std::move(slots[i]));
        }
        next_block_ += std::ssize(slots);
    }

    DensePtr assemble(Grid grid) override {
        content_.type.shape = grid.shape();
        content_.packing.cell = grid.cell();
        return dense_view(
            staged_tensor(blobs_, content_.with(SlotTable().with(std::move(changes_)))));
    }

    Blobs& blobs_;
    Content content_;
    Predecessor predecessor_;
    SlotTable::Changes changes_;
    Index next_block_ = 0;
};

class PageStager final : public SparseWriter {
public:
    PageStager(Blobs& blobs, Content zeros, Predecessor predecessor)
        : blobs_(blobs),
          content_(std::move(zeros)),
          pages_(blobs, content_, std::move(predecessor)) {}

    void write(const Entries& entries) override { pages_.add(entries); }

    SparsePtr finish() override {
        return sparse_view(
            staged_tensor(blobs_, content_.with(content_.table.with(pages_.finish()))));
    }

private:
    Blobs& blobs_;
    Content content_;
    PageWriter pages_;
};

}  // namespace

Content BlobStager::zeros(const TensorType& type) const {
    return {type, Packing::of(type, options_), {}, options_.chain.value_or(Chain::sync)};
}

std::unique_ptr<DenseWriter> BlobStager::dense_writer(DType dtype, const Shape& shape) {
    Content content = zeros({dtype, shape});
    if (content.packing.chunks != Chunking()) return scratch().dense_writer(dtype, shape);
    return std::make_unique<BlockStager>(blobs_, std::move(content), predecessor_);
}

std::unique_ptr<SparseWriter> BlobStager::sparse_writer(DType dtype, const Shape& shape) {
    return std::make_unique<PageStager>(blobs_, zeros({dtype, shape, Layout::sparse}),
                                        predecessor_);
}

}  // namespace eindb::storage

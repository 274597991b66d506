#include "storage/values/stager.h"

#include <algorithm>
#include <utility>

#include "core/base/parallel.h"
#include "storage/values/block.h"
#include "storage/values/page_writer.h"
#include "storage/values/stored.h"

namespace eindb::storage {
namespace {

constexpr std::string_view staged_name = "(being written)";

/// The blocks of as many leading rows as one block spans; the blocks of later rows repeat them.
Grid first_band(const Content& content) {
    Shape shape = content.type.shape;
    if (!shape.empty()) shape[0] = content.cell[0];
    return {std::move(shape), content.cell};
}

class BlockStream final : public DenseWriter {
public:
    BlockStream(Blobs& blobs, DType dtype, const Shape& shape)
        : blobs_(blobs),
          content_(Content::zeros({dtype, shape, Layout::dense})),
          band_(first_band(content_)) {}

    void write(std::span<const std::byte> bytes) override {
        ensure(bytes.empty() || band_.size() > 0, "an empty tensor is given no bytes");
        total_bytes_ = checked_add(total_bytes_, std::ssize(bytes));
        std::vector<Bytes> blocks;
        while (!bytes.empty()) {
            const Index number = (next_block_ + std::ssize(blocks)) % band_.size();
            const std::size_t length =
                block_span(band_, item_size(content_.type.dtype), number).length;
            const std::size_t taken = std::min(bytes.size(), length - filled_);
            if (taken == length) {
                blocks.push_back(lent(bytes.first(length)));
            } else {
                if (filled_ == 0) partial_ = allocate_buffer(length);
                std::copy_n(bytes.data(), taken, partial_.get() + filled_);
                filled_ = (filled_ + taken) % length;
                if (filled_ == 0) blocks.push_back({std::move(partial_), length});
            }
            bytes = bytes.subspan(taken);
        }
        store(blocks);
    }

    DensePtr finish() override {
        if (filled_ > 0) store({lent({partial_.get(), filled_})});
        Shape& shape = content_.type.shape;
        if (!shape.empty() && band_.size() > 0) {
            shape[0] =
                total_bytes_ / byte_count(content_.type.dtype, {shape.begin() + 1, shape.end()});
        }
        ensure(byte_count(content_.type.dtype, shape) == total_bytes_, "whole rows are staged");
        const Content staged = content_.with(content_.table.with(std::move(changes_)));
        return dense_view(Stored::tensor(blobs_, staged, std::string(staged_name), nullptr));
    }

private:
    void store(const std::vector<Bytes>& blocks) {
        if (blocks.empty()) return;
        std::vector<SlotPtr> slots(blocks.size());
        parallel_for(std::ssize(blocks),
                     [&](Index i) { slots[i] = new_block(blobs_, blocks[i], Staging::on_disk); });
        for (SlotPtr& slot : slots) {
            if (slot) changes_.emplace_back(block_key(next_block_), std::move(slot));
            ++next_block_;
        }
    }

    Blobs& blobs_;
    Content content_;
    Grid band_;
    SlotTable::Changes changes_;
    Index next_block_ = 0;
    Index total_bytes_ = 0;
    Buffer partial_;
    std::size_t filled_ = 0;
};

class PageStreamWriter final : public SparseWriter {
public:
    PageStreamWriter(Blobs& blobs, DType dtype, const Shape& shape)
        : blobs_(blobs),
          content_(Content::zeros({dtype, shape, Layout::sparse})),
          pages_(blobs, dtype, shape.size()) {}

    void write(const Entries& entries) override { pages_.add(entries); }

    SparsePtr finish() override {
        const Content staged = content_.with(content_.table.with(pages_.finish()));
        return sparse_view(Stored::tensor(blobs_, staged, std::string(staged_name), nullptr));
    }

private:
    Blobs& blobs_;
    Content content_;
    PageWriter pages_;
};

}  // namespace

std::unique_ptr<DenseWriter> BlobStager::dense_writer(DType dtype, const Shape& shape) {
    return std::make_unique<BlockStream>(blobs_, dtype, shape);
}

std::unique_ptr<SparseWriter> BlobStager::sparse_writer(DType dtype, const Shape& shape) {
    return std::make_unique<PageStreamWriter>(blobs_, dtype, shape);
}

}  // namespace eindb::storage

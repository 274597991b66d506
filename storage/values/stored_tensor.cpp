#include "storage/values/stored_tensor.h"

#include "storage/values/block.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

class StoredDense final : public BlockedTensor, public StoredTensor {
public:
    StoredDense(const Blobs& blobs, Content content, std::string name,
                std::shared_ptr<const void> keeper)
        : BlockedTensor(content.type.dtype, content.grid()),
          StoredTensor(blobs, std::move(content), std::move(name), std::move(keeper)) {}

    Array block(Index number) const override {
        Shape extents = shape_of(grid().region(number));
        const SlotPtr& slot = content_.table.slots()[block_key(number)];
        if (!slot) return Array::filled(Scalar::zero(dtype()), std::move(extents));

        const auto length = static_cast<std::size_t>(byte_count(dtype(), extents));
        Bytes bytes = with_tensor_name(name_, [&] { return block_bytes(blobs_, slot, length); });
        Shape strides = row_major_strides(extents, static_cast<Index>(item_size(dtype())));
        const std::byte* data = bytes.data.get();
        return {dtype(), std::move(extents), std::move(strides), data, std::move(bytes.data)};
    }
};

class StoredSparse final : public SparseTensor, public StoredTensor {
public:
    StoredSparse(const Blobs& blobs, Content content, std::string name,
                 std::shared_ptr<const void> keeper)
        : SparseTensor(content.type.dtype, content.type.shape),
          StoredTensor(blobs, std::move(content), std::move(name), std::move(keeper)) {}

    std::unique_ptr<EntryCursor> scan(const Region& region) const override {
        return scan_pages(blobs_, {shared_from_this(), &content_}, region, name_);
    }
    std::unique_ptr<EntryCursor> scan_column(std::size_t column) const override {
        return scan_pages(blobs_, {shared_from_this(), &content_}, whole(shape()), name_, column);
    }
    std::optional<Index> known_count() const override { return content_.table.total_size(); }
    std::optional<std::uint64_t> content_space() const override {
        return content_.table.identity();
    }
};

}  // namespace

Content Content::zeros(TensorType type) {
    Content content{.type = std::move(type)};
    if (!content.is_sparse())
        content.cell = block_grid(content.type.dtype, content.type.shape).cell();
    return content;
}

TensorPtr StoredTensor::tensor(const Blobs& blobs, Content content, std::string name,
                               std::shared_ptr<const void> keeper) {
    if (content.is_sparse()) {
        return std::make_shared<StoredSparse>(blobs, std::move(content), std::move(name),
                                              std::move(keeper));
    }
    return std::make_shared<StoredDense>(blobs, std::move(content), std::move(name),
                                         std::move(keeper));
}

const StoredTensor* StoredTensor::behind(const Tensor& tensor, const Blobs& blobs) {
    const auto* stored = dynamic_cast<const StoredTensor*>(&tensor);
    return stored != nullptr && &stored->blobs_ == &blobs ? stored : nullptr;
}

}  // namespace eindb::storage

#pragma once

#include <memory>
#include <string>
#include <utility>

#include "core/tensor/blocked.h"
#include "storage/values/slot.h"

namespace eindb::storage {

/// One state of a tensor's values, committed or not.
struct Content {
    TensorType type;
    /// The shape of a dense tensor's blocks; empty if sparse.
    Shape cell;
    SlotTable table;

    /// All zeros, with the blocks that new tensors get.
    static Content zeros(TensorType type);

    bool is_sparse() const { return type.layout == Layout::sparse; }
    Grid grid() const { return {type.shape, cell}; }
    Content with(SlotTable other) const { return {type, cell, std::move(other)}; }
};

/// What stored tensors of both layouts are made of.
class StoredTensor {
public:
    /// `keeper` holds whatever stops the content from being freed; `name` is for messages.
    static TensorPtr tensor(const Blobs& blobs, Content content, std::string name,
                            std::shared_ptr<const void> keeper);

    /// Null unless `tensor` is a stored or staged tensor over `blobs`.
    static const StoredTensor* behind(const Tensor& tensor, const Blobs& blobs);

    const Content& content() const { return content_; }

protected:
    StoredTensor(const Blobs& blobs, Content content, std::string name,
                 std::shared_ptr<const void> keeper)
        : blobs_(blobs),
          content_(std::move(content)),
          name_(std::move(name)),
          keeper_(std::move(keeper)) {}
    ~StoredTensor() = default;

    const Blobs& blobs_;
    Content content_;
    std::string name_;
    std::shared_ptr<const void> keeper_;
};

inline std::string block_key(Index number) {
    return big_endian(static_cast<std::uint64_t>(number));
}
inline Index block_number(std::string_view key) { return static_cast<Index>(from_big_endian(key)); }

}  // namespace eindb::storage

#pragma once

#include <memory>
#include <string>

#include "core/tensor/stored_blocks.h"
#include "storage/catalog/pin_set.h"
#include "storage/values/content.h"
#include "storage/values/lazy_table.h"

namespace eindb::storage {

/// What stored tensors of both layouts are made of.
class StoredTensor {
public:
    struct Options {
        /// For messages.
        std::string name{};
        /// What stops the content from being freed, unless it is only staged.
        std::shared_ptr<const PinSet> pins{};
        bool offers_statistics = true;
    };

    static TensorPtr tensor(const Blobs& blobs, Content content, Options options);
    /// A dense one reads only as much of its table as it needs.
    static TensorPtr committed(const Blobs& blobs, const VersionPtr& version, TableDetail detail,
                               Options options);

    /// Null unless `tensor` is a stored or staged tensor over `blobs`.
    static const StoredTensor* behind(const Tensor& tensor, const Blobs& blobs);

    virtual Content content() const = 0;
    const std::shared_ptr<const PinSet>& pins() const { return options_.pins; }

protected:
    StoredTensor(const Blobs& blobs, Options options)
        : blobs_(blobs), options_(std::move(options)) {}
    ~StoredTensor() = default;

    const Blobs& blobs_;
    Options options_;
};

/// The values of a dense `content`, which the caller keeps, with zeros below them up to `shape`.
DensePtr dense_values(const Blobs& blobs, Content content, const Shape& shape);

}  // namespace eindb::storage

#pragma once

#include <utility>

#include "core/tensor/staging.h"
#include "storage/values/content.h"

namespace eindb::storage {

/// Stages values as the blocks and pages that a commit can adopt, for a tensor with the chain and
/// the settings of `options`. Tiles are cut only once all rows are known, so dense values for those
/// wait in scratch.
class BlobStager final : public Stager {
public:
    explicit BlobStager(Blobs& blobs, PutOptions options = {}, Predecessor predecessor = {})
        : blobs_(blobs), options_(std::move(options)), predecessor_(std::move(predecessor)) {}

    std::unique_ptr<DenseWriter> dense_writer(DType dtype, const Shape& shape) override;
    std::unique_ptr<SparseWriter> sparse_writer(DType dtype, const Shape& shape) override;

private:
    Content zeros(const TensorType& type) const;

    Blobs& blobs_;
    PutOptions options_;
    Predecessor predecessor_;
};

}  // namespace eindb::storage

#pragma once

#include "core/tensor/staging.h"
#include "storage/values/blobs.h"

namespace eindb::storage {

/// Stages values as the blocks and pages that a commit can adopt.
class BlobStager final : public Stager {
public:
    explicit BlobStager(Blobs& blobs) : blobs_(blobs) {}

    std::unique_ptr<DenseWriter> dense_writer(DType dtype, const Shape& shape) override;
    std::unique_ptr<SparseWriter> sparse_writer(DType dtype, const Shape& shape) override;

private:
    Blobs& blobs_;
};

}  // namespace eindb::storage

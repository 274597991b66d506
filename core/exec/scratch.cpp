#include "core/exec/scratch.h"

#include "core/base/job.h"
#include "core/exec/dense/scratch.h"
#include "core/exec/sparse/sorter.h"
#include "core/tensor/retile.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

class Scratch final : public Stager {
public:
    std::unique_ptr<DenseWriter> dense_writer(DType dtype, const Shape& shape) override {
        return dense::scratch_writer(dtype, shape);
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
    if (tensor->is_materialized()) return tensor;
    if (tensor->is_sparse()) return stage_entries(*sparse_view(tensor), window, scratch());
    return retile(dense_view(tensor), window, std::nullopt);
}

}  // namespace eindb

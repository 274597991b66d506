// Each layout seen as the other.

#include <cstring>

#include "core/tensor/cursors.h"
#include "core/tensor/traverse.h"
#include "core/tensor/view.h"

namespace eindb {
namespace sparse {
namespace {

void scatter_into(const Array& out, const Entries& entries) {
    const std::vector<Index> offsets = offsets_of(entries, out.strides());
    visit_item_size(item_size(out.dtype()), [&]<std::size_t Size>() {
        const std::byte* from = entries.values.data();
        std::byte* to = out.mutable_data();
        for (const Index offset : offsets) {
            std::memcpy(to + offset, from, Size);
            from += Size;
        }
    });
}

class Densified final : public DenseTensor {
public:
    explicit Densified(SparsePtr x) : DenseTensor(x->dtype(), x->shape()), x_(std::move(x)) {}

    const SparsePtr& source() const { return x_; }

    Array read(const Region& region) const override {
        const Cursor cursor = x_->scan(region);
        std::optional<Entries> batch = cursor->next();
        if (!batch) return Array::filled(Scalar::zero(dtype()), shape_of(region));
        Array out = Array::zeros(dtype(), shape_of(region));
        for (; batch; batch = cursor->next()) scatter_into(out, relative_to(region, *batch));
        return out;
    }

private:
    SparsePtr x_;
};

/// The non-zero `values`, which stand from `offset` on in the row-major order of `region`.
Entries entries_of_run(const Array& values, Index offset, const Region& region) {
    const Positions positions = nonzero_positions(values);
    std::vector<Index> offsets(positions.begin(), positions.end());
    for (Index& position : offsets) position += offset;
    return placed_in(
        region, {coordinates_of(std::move(offsets), shape_of(region)), take(values, positions)});
}

class Sparsified final : public SparseTensor {
public:
    explicit Sparsified(DensePtr x) : SparseTensor(x->dtype(), x->shape()), x_(std::move(x)) {}

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        return from_tasks([region,
                           reader = RowMajorReader(strided_view(x_, IndexMap::sliced(region))),
                           run = Array(), left = Index{0}, offset = Index{0}]() mutable -> Task {
            while (left == 0) {
                std::optional<Array> next = reader.next();
                if (!next) return {};
                run = *std::move(next);
                left = run.size();
            }
            const Index count = std::min(left, batch_entries());
            const Array values = run.slice({{run.size() - left, count}});
            left -= count;
            return [&region, values, first = std::exchange(offset, offset + count)] {
                return entries_of_run(values, first, region);
            };
        });
    }

private:
    DensePtr x_;
};

class NoEntries final : public SparseTensor {
public:
    NoEntries(DType dtype, Shape shape) : SparseTensor(dtype, std::move(shape)) {}

    Cursor scan(const Region& /*region*/) const override { return no_entries(); }
    bool is_materialized() const override { return true; }
    std::optional<Index> known_count() const override { return 0; }
};

bool is_constant_zero(const Tensor& x) {
    const Array* array = x.array();
    if (array == nullptr || is_empty(whole(x.shape()))) return false;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        if (array->strides()[axis] != 0 && x.shape()[axis] != 1) return false;
    }
    return !array->item().to_bool();
}

}  // namespace
}  // namespace sparse

SparsePtr sparse::zeros(DType dtype, Shape shape) {
    return std::make_shared<NoEntries>(dtype, std::move(shape));
}

DensePtr dense_view(const TensorPtr& tensor) {
    if (!tensor->is_sparse()) return std::static_pointer_cast<const DenseTensor>(tensor);
    return std::make_shared<sparse::Densified>(
        std::static_pointer_cast<const SparseTensor>(tensor));
}

SparsePtr sparse_view(const TensorPtr& tensor) {
    if (tensor->is_sparse()) return std::static_pointer_cast<const SparseTensor>(tensor);
    if (const auto* densified = dynamic_cast<const sparse::Densified*>(tensor.get())) {
        return densified->source();
    }
    if (sparse::is_constant_zero(*tensor)) return sparse::zeros(tensor->dtype(), tensor->shape());
    return std::make_shared<sparse::Sparsified>(
        std::static_pointer_cast<const DenseTensor>(tensor));
}

}  // namespace eindb

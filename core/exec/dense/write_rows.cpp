#include <algorithm>
#include <span>

#include "core/base/job.h"
#include "core/exec/dense/operations.h"
#include "core/exec/dense/row_copy.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// As `copy_rows` between contiguous arrays, but adding, one real component at a time.
template <class Real>
void add_rows(const Array& from, std::span<const RowMove> moves, const Array& to) {
    const Index width = to.shape()[2] * static_cast<Index>(item_size(to.dtype()) / sizeof(Real));
    for (Index outer = 0; outer < to.shape()[0]; ++outer) {
        for (const RowMove move : moves) {
            const Real* in = from.data<Real>() + (outer * from.shape()[1] + move.from) * width;
            Real* out = to.mutable_data<Real>() + (outer * to.shape()[1] + move.to) * width;
            for (Index i = 0; i < width; ++i) out[i] += in[i];
        }
    }
}

/// `base` with rows written at ascending `numbers`, so that a region finds its own by bisection.
class WrittenRows final : public DenseTensor {
public:
    WrittenRows(DensePtr base, DensePtr numbers, DensePtr values, WriteOp op)
        : DenseTensor(base->dtype(), base->shape()),
          base_(std::move(base)),
          numbers_(std::move(numbers)),
          values_(std::move(values)),
          op_(op) {}

    Array read(const Region& region) const override {
        const Index begin = first_at_least(*numbers_, region[1].start);
        const Index end = first_at_least(*numbers_, region[1].last() + 1);
        if (begin == end) return base_->read(region);

        Array out = Array::allocate(dtype(), shape_of(region));
        base_->read_into(region, out);
        const Index batch =
            std::max<Index>(box_elements(dtype()) / (region[0].count * region[2].count), 1);
        for (Index first = begin; first < end; first += batch) {
            check_job();
            apply({first, std::min(batch, end - first)}, region, out);
        }
        return out;
    }

    Shape grain() const override { return base_->grain(); }

private:
    void apply(const Range& writes, const Region& region, const Array& out) const {
        const Array numbers = numbers_->read({writes}).contiguous();
        const Range& rows = region[1];
        std::vector<RowMove> moves;
        for (Index i = 0; i < writes.count; ++i) {
            const Index row = numbers.data<Index>()[i];
            if (rows.contains(row)) moves.push_back({i, (row - rows.start) / rows.step});
        }
        const Array values = values_->read({region[0], writes, region[2]});
        if (op_ == WriteOp::set) {
            copy_rows(values, 0, moves, out);
        } else if (real_dtype(dtype()) == DType::float32) {
            add_rows<float>(values.contiguous(), moves, out);
        } else {
            add_rows<double>(values.contiguous(), moves, out);
        }
    }

    DensePtr base_;
    DensePtr numbers_;
    DensePtr values_;
    WriteOp op_;
};

}  // namespace

DensePtr write_rows(DensePtr base, DensePtr numbers, DensePtr values, WriteOp op) {
    return std::make_shared<WrittenRows>(std::move(base), std::move(numbers), std::move(values),
                                         op);
}

}  // namespace eindb::dense

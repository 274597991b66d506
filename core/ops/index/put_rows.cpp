#include <algorithm>
#include <numeric>

#include "core/base/job.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/index/row_copy.h"
#include "core/ops/index/rows.h"
#include "core/ops/view.h"
#include "core/sparse/sorter.h"
#include "core/tensor/catalog.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

/// The [n, 2] pairs (number, position) in ascending order. It sorts externally if it must.
class SortedNumbers final : public Node {
public:
    explicit SortedNumbers(const Expr& numbers)
        : Node({DType::int64, {numbers.shape()[0], 2}}, {numbers}) {}

    std::string describe() const override { return "order the indices of a scatter"; }

    TensorPtr lower(const Lowering& plan) const override {
        const auto sorter = sparse::EntrySorter::create(DType::boolean, 2, sparse::Zeros::keep);
        RowMajorReader reader(plan.dense(0));
        Index position = 0;
        while (const std::optional<Array> numbers = reader.next()) {
            const Index count = numbers->size();
            const Entries pairs = Entries::allocate(DType::boolean, 2, count);
            std::copy_n(numbers->data<Index>(), count, pairs.mutable_axis(0));
            std::iota(pairs.mutable_axis(1), pairs.mutable_axis(1) + count, position);
            std::fill_n(pairs.values.mutable_data<bool>(), count, true);
            sorter->add(pairs);
            position += count;
        }
        const auto cursor = sorter->finish();
        const auto writer = scratch().dense_writer(DType::int64, type().shape);
        while (const std::optional<Entries> sorted = cursor->next()) {
            const Array pairs = sorted->coordinates.transposed({1, 0}).contiguous();
            writer->write({pairs.data(), pairs.size_bytes()});
        }
        return writer->finish();
    }
};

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
        const Index begin = first_at_least(region[1].start);
        const Index end = first_at_least(region[1].last() + 1);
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
    Index first_at_least(Index row) const {
        Index low = 0;
        Index high = numbers_->shape()[0];
        while (low < high) {
            const Index middle = low + (high - low) / 2;
            if (*numbers_->read({{middle, 1}}).data<Index>() < row) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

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

/// The inputs are the base, the ascending row numbers, and the rows in that order.
class WriteRows final : public Node {
public:
    WriteRows(const Expr& base, const Expr& numbers, const Expr& values, WriteOp op)
        : Node(base.type(), {base, numbers, values}), op_(op) {}

    std::string describe() const override {
        return op_ == WriteOp::set ? "scatter" : "scatter-add";
    }
    bool rereads(std::size_t input) const override { return input == 1; }

    Region demand(std::size_t input, const Region& window) const override {
        return input == 0 ? window : Node::demand(input, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return std::make_shared<WrittenRows>(plan.dense(0), plan.dense(1), plan.dense(2), op_);
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& any_grad) const override {
        const Expr grad = with_layout(any_grad, Layout::dense);
        const Expr& numbers = inputs()[1];
        if (op_ == WriteOp::add) return input == 0 ? grad : take_rows(grad, numbers);

        const Expr zeros = full(inputs()[2].shape(), Scalar::zero(grad.dtype()));
        if (input == 0) return make_node<WriteRows>(grad, numbers, zeros, WriteOp::set);
        const Expr following = concatenate(
            {narrow(numbers, 0, 1, numbers.shape()[0] - 1), full({1}, Scalar::integer(-1))}, 0);
        const Expr survives = expand_dims(elementwise("ne", {numbers, following}), {1});
        return where(survives, take_rows(grad, numbers), zeros);
    }

private:
    WriteOp op_;
};

Expr write_rows(const Expr& base, const Expr& numbers, const Expr& values, WriteOp op) {
    if (numbers.shape()[0] == 0) return base;
    const Expr pairs = make_node<SortedNumbers>(numbers);
    return make_node<WriteRows>(base, subscript(pairs, {Slice{}, 0}),
                                take_rows(values, subscript(pairs, {Slice{}, 1})), op);
}

}  // namespace

Expr put_rows(const Expr& x, const Expr& numbers, const Expr& values) {
    return write_rows(x, numbers, values, WriteOp::set);
}

Expr sum_rows(Index extent, const Expr& numbers, const Expr& values) {
    const DType working = compute_dtype(values.dtype());
    const Expr zeros = full({values.shape()[0], extent, values.shape()[2]}, Scalar::zero(working));
    return cast(write_rows(zeros, numbers, cast(values, working), WriteOp::add), values.dtype());
}

}  // namespace eindb

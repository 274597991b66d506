#include <fmt/core.h>

#include "core/base/error.h"
#include "core/exec/sparse/operations.h"
#include "core/kernels/order_key.h"
#include "core/ops/batched_node.h"
#include "core/ops/elementwise.h"
#include "core/ops/order.h"
#include "core/ops/shape/fold.h"

namespace eindb {
namespace {

class TopIndices final : public BatchedNode {
public:
    TopIndices(const Expr& rows, Index count, bool largest)
        : BatchedNode({DType::int64, {rows.shape()[0], count}}, {rows}), largest_(largest) {}

    std::string describe() const override { return fmt::format("top {} of each row", count()); }

private:
    Index count() const { return type().shape[1]; }

    dense::ItemWork work() const override {
        const Expr& rows = inputs()[0];
        return dense::top_of_rows(rows.dtype(), rows.shape()[1], count(), largest_);
    }

    bool largest_;
};

class SparseTopIndices final : public Node {
public:
    SparseTopIndices(const Expr& rows, Index count, bool largest)
        : Node({DType::int64, {rows.shape()[0], count}}, {rows}), largest_(largest) {}

    std::string describe() const override {
        return fmt::format("top {} of each sparse row", type().shape[1]);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return sparse::top_of_rows(*plan.sparse(0), type().shape[1], largest_);
    }

private:
    bool largest_;
};

}  // namespace

Expr top_indices(const Expr& x, Index count, std::size_t axis, bool largest) {
    if (is_complex(x.dtype())) {
        fail(ErrorCode::type_error, "{} values have no largest; try abs(x)", to_string(x.dtype()));
    }
    if (count < 0 || count > x.shape()[axis]) {
        fail(ErrorCode::bad_request, "k is {}, but axis {} of {} has {} elements", count, axis,
             to_string(x.shape()), x.shape()[axis]);
    }
    const Expr rows = cast(to_rows(x, axis), keyed_dtype(x.dtype()));
    const Expr best = rows.is_sparse() ? make_node<SparseTopIndices>(rows, count, largest)
                                       : make_node<TopIndices>(rows, count, largest);
    return from_rows(best, x.shape(), axis);
}

}  // namespace eindb

#include <fmt/format.h>

#include "core/base/error.h"
#include "core/exec/sparse/operations.h"
#include "core/kernels/order_key.h"
#include "core/ops/computed_as.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/gather.h"
#include "core/ops/order.h"
#include "core/ops/order/top_of_rows.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class UnpackedElements final : public ElementwiseNode {
public:
    UnpackedElements(const Expr& packed, DType dtype)
        : ElementwiseNode(dense::unpack_kernel(dtype), dtype, Unfilled::computed, {packed}) {}

    std::string describe() const override { return "unpack"; }
    int cost() const override { return 1; }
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

Best top_elements(const Expr& x, Index count, std::size_t axis, bool largest) {
    if (is_complex(x.dtype())) {
        fail(ErrorCode::type_error, "{} values have no largest; try abs(x)", to_string(x.dtype()));
    }
    if (count < 0 || count > x.shape()[axis]) {
        fail(ErrorCode::bad_request, "k is {}, but axis {} of {} has {} elements", count, axis,
             to_string(x.shape()), x.shape()[axis]);
    }
    const Expr rows = cast(to_rows(x, axis), keyed_dtype(x.dtype()));
    const auto taken_at = [&](const Expr& indices) {
        return with_layout(take_along_axis(x, indices, axis), Layout::dense);
    };
    if (rows.is_sparse()) {
        const Expr indices =
            from_rows(make_node<SparseTopIndices>(rows, count, largest), x.shape(), axis);
        return {taken_at(indices), indices};
    }
    // Taking the elements from `x` afterwards would read all of it a second time.
    const Expr best = make_node<TopOfRows>(rows, count, largest);
    const Expr indices = from_rows(subscript(best, {Slice{}, 0}), x.shape(), axis);
    const Expr kept = make_node<UnpackedElements>(subscript(best, {Slice{}, 1}), rows.dtype());
    return {computed_as(taken_at(indices), cast(from_rows(kept, x.shape(), axis), x.dtype())),
            indices};
}

}  // namespace eindb

#include <fmt/core.h>

#include "core/kernels/order_key.h"
#include "core/ops/batched_node.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/order.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class ArgsortRows final : public BatchedNode {
public:
    explicit ArgsortRows(const Expr& rows) : BatchedNode({DType::int64, rows.shape()}, {rows}) {}

    std::string describe() const override {
        return fmt::format("argsort of rows of {}", type().shape[1]);
    }

private:
    dense::ItemWork work() const override {
        return dense::argsort_rows(inputs()[0].dtype(), type().shape[1]);
    }
};

class SortRows final : public BatchedNode {
public:
    explicit SortRows(const Expr& rows) : BatchedNode(rows.type(), {rows}) {}

    std::string describe() const override {
        return fmt::format("sort of rows of {}", type().shape[1]);
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Expr ranks = argsort(argsort(inputs()[0], 1), 1);
        return take_along_axis(grad, ranks, 1);
    }

private:
    dense::ItemWork work() const override { return dense::sort_rows(type().shape[1]); }
};

Expr dense_rows(const Expr& x, std::size_t axis, DType dtype) {
    return cast(to_rows(with_layout(x, Layout::dense), axis), dtype);
}

}  // namespace

Expr sort(const Expr& x, std::size_t axis) {
    if (is_complex(x.dtype())) {
        return take_along_axis(with_layout(x, Layout::dense), argsort(x, axis), axis);
    }
    const Expr sorted = make_node<SortRows>(dense_rows(x, axis, keyed_dtype(x.dtype())));
    return cast(from_rows(sorted, x.shape(), axis), x.dtype());
}

Expr argsort(const Expr& x, std::size_t axis) {
    const DType working = is_complex(x.dtype()) ? DType::complex128 : keyed_dtype(x.dtype());
    return from_rows(make_node<ArgsortRows>(dense_rows(x, axis, working)), x.shape(), axis);
}

}  // namespace eindb

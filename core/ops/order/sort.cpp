#include <fmt/format.h>

#include "core/exec/dense/string_sort.h"
#include "core/exec/long_sort.h"
#include "core/kernels/order_key.h"
#include "core/ops/batched_node.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/index/rows.h"
#include "core/ops/order.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/times.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// Sorts each row in memory if it fits there with room to spare, and otherwise through spills.
class OrderedRows : public BatchedNode {
public:
    OrderedRows(const Expr& rows, SortResult result)
        : BatchedNode({result == SortResult::values ? rows.dtype() : DType::int64, rows.shape()},
                      {rows}, Elements::any),
          result_(result) {}

    TensorPtr lower(const Lowering& plan) const final {
        const Index length = type().shape[1];
        const auto room = static_cast<Index>(Reservation::capacity() / 2);
        if (length <= room && work().working_bytes + byte_count(type().dtype, {length}) <= room) {
            return BatchedNode::lower(plan);
        }
        return sort_long_rows(plan.dense(0), plan.window()[0], result_);
    }

private:
    SortResult result_;
};

class ArgsortRows final : public OrderedRows {
public:
    explicit ArgsortRows(const Expr& rows) : OrderedRows(rows, SortResult::positions) {}

    std::string describe() const override {
        return fmt::format("argsort of rows of {}", type().shape[1]);
    }

private:
    dense::ItemWork work() const override {
        const DType dtype = inputs()[0].dtype();
        return is_string(dtype) ? dense::argsort_string_rows(dtype, type().shape[1])
                                : dense::argsort_rows(dtype, type().shape[1]);
    }
};

class SortRows final : public OrderedRows {
public:
    explicit SortRows(const Expr& rows) : OrderedRows(rows, SortResult::values) {}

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
    if (is_time(x.dtype())) return from_time_keys(sort(time_keys(x), axis), x.dtype());
    if (is_complex(x.dtype()) || is_string(x.dtype())) {
        return take_along_axis(with_layout(x, Layout::dense), argsort(x, axis), axis);
    }
    const Expr sorted = make_node<SortRows>(dense_rows(x, axis, keyed_dtype(x.dtype())));
    return cast(from_rows(sorted, x.shape(), axis), x.dtype());
}

Expr argsort(const Expr& x, std::size_t axis) {
    if (is_time(x.dtype())) return argsort(time_keys(x), axis);
    const DType working = is_complex(x.dtype()) ? DType::complex128 : keyed_dtype(x.dtype());
    return from_rows(make_node<ArgsortRows>(dense_rows(x, axis, working)), x.shape(), axis);
}

Expr unsorted(const Expr& values, const Expr& order) {
    const Expr rows = merge_axes(values, 0, 1);
    return flatten(put_rows(full(rows.shape(), Scalar::zero(rows.dtype())), order, rows));
}

}  // namespace eindb

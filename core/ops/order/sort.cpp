#include <fmt/format.h>

#include <utility>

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
    /// The first of the `inputs` is the rows.
    OrderedRows(const std::vector<Expr>& inputs, SortResult result)
        : BatchedNode(
              {result == SortResult::values ? inputs[0].dtype() : DType::int64, inputs[0].shape()},
              inputs, Elements::any),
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
    explicit ArgsortRows(const Expr& rows) : OrderedRows({rows}, SortResult::positions) {}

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
    explicit SortRows(const Expr& rows) : OrderedRows({rows}, SortResult::values) {}
    SortRows(const Expr& rows, const Expr& positions)
        : OrderedRows({rows, positions}, SortResult::values) {}

    std::string describe() const override {
        return fmt::format("{}sort of rows of {}", inputs().size() > 1 ? "partial " : "",
                           type().shape[1]);
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Expr ranks = argsort(argsort(inputs()[0], 1), 1);
        return take_along_axis(grad, ranks, 1);
    }

private:
    dense::ItemWork work() const override { return dense::sort_rows(type().shape[1]); }
};

class UnsortRows final : public BatchedNode {
public:
    UnsortRows(const Expr& rows, const Expr& order) : BatchedNode(rows.type(), {rows, order}) {}

    std::string describe() const override { return "undo a sort"; }

private:
    dense::ItemWork work() const override { return dense::scatter_rows(type().shape[1]); }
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

Expr order_statistics(const Expr& rows, const Expr& positions) {
    const DType dtype = rows.dtype();
    if (is_time(dtype)) return from_time_keys(order_statistics(time_keys(rows), positions), dtype);
    const Index count = positions.shape().back();
    const bool selects = !is_complex(dtype) && !is_string(dtype) && count <= rows.shape()[1] / 64;
    const Expr sorted = selects
                            ? make_node<SortRows>(dense_rows(rows, 1, keyed_dtype(dtype)),
                                                  broadcast_to(positions, {rows.shape()[0], count}))
                            : sort(rows, 1);
    return cast(
        positions.rank() == 1 ? take(sorted, positions, 1) : take_along_axis(sorted, positions, 1),
        dtype);
}

Expr argsort(const Expr& x, std::size_t axis) {
    if (is_time(x.dtype())) return argsort(time_keys(x), axis);
    const DType working = is_complex(x.dtype()) ? DType::complex128 : keyed_dtype(x.dtype());
    return from_rows(make_node<ArgsortRows>(dense_rows(x, axis, working)), x.shape(), axis);
}

Expr unsorted(const Expr& values, const Expr& order) {
    if (std::cmp_less_equal(values.shape()[0], Reservation::capacity() / 4 / sizeof(Index)))
        return flatten(make_node<UnsortRows>(expand_dims(values, {0}), expand_dims(order, {0})));
    const Expr rows = merge_axes(values, 0, 1);
    return flatten(put_rows(full(rows.shape(), Scalar::zero(rows.dtype())), order, rows));
}

}  // namespace eindb

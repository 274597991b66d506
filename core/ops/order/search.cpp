#include "core/base/error.h"
#include "core/exec/dense/operations.h"
#include "core/graph/node.h"
#include "core/kernels/order_key.h"
#include "core/ops/elementwise.h"
#include "core/ops/order.h"
#include "core/ops/times.h"
#include "core/ops/view.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

class SearchNode final : public Node {
public:
    SearchNode(const Expr& sorted, const Expr& values, Side side)
        : Node({DType::int64, values.shape()}, {sorted, values}, Elements::any), side_(side) {}

    std::string describe() const override {
        return fmt::format("search among {}", inputs()[0].shape()[0]);
    }
    bool rereads(std::size_t input) const override { return input == 0; }

    Region demand(std::size_t input, const Region& window) const override {
        return input == 1 ? window : Node::demand(input, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        return dense::insertion_points(plan.dense(0), plan.dense(1), side_ == Side::right,
                                       plan.window());
    }

private:
    Side side_;
};

}  // namespace

Expr search_sorted(const Expr& sorted, const Expr& values, Side side) {
    if (sorted.rank() != 1) {
        fail(ErrorCode::shape_mismatch, "it searches a vector, not {}", to_string(sorted.type()));
    }
    const Index length = sorted.shape()[0];
    if (length == 0) return full(values.shape(), Scalar::integer(0));
    if (is_string(values.dtype()) && is_datetime(sorted.dtype())) {
        return search_sorted(sorted, as_dates_beside(values, sorted.dtype()), side);
    }
    const DType dtype = promote(sorted.dtype(), values.dtype());
    if (is_time(dtype)) {
        return search_sorted(time_keys(cast(sorted, dtype)), time_keys(cast(values, dtype)), side);
    }
    if (is_complex(dtype)) {
        const Expr both = concatenate({sorted, flatten(cast(values, dtype))}, 0);
        const Expr ranks = ranks_of(both);
        const Expr sought = narrow(ranks, 0, length, both.shape()[0] - length);
        return search_sorted(narrow(ranks, 0, 0, length), reshape(sought, values.shape()), side);
    }

    const auto keyed = [&](const Expr& x) {
        return cast(with_layout(x, Layout::dense), keyed_dtype(dtype));
    };
    const bool is_cached = stays_cached(try_byte_count(dtype, {length}).value_or(length));
    if (is_cached ||
        cell_count(values.shape()) <= static_cast<double>(box_elements(DType::int64))) {
        return make_node<SearchNode>(keyed(sorted), keyed(values), side);
    }
    // In order, each box of values needs only a few blocks, rather than all of them.
    const Expr flat = flatten(keyed(values));
    const Expr places = make_node<SearchNode>(keyed(sorted), sort(flat, 0), side);
    return reshape(unsorted(places, argsort(flat, 0)), values.shape());
}

}  // namespace eindb

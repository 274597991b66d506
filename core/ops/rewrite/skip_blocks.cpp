#include <algorithm>
#include <array>
#include <utility>

#include "core/base/settings.h"
#include "core/exec/dense/block_statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/order/top_of_rows.h"
#include "core/ops/reduce/reduce_node.h"
#include "core/ops/rewrite/from_statistics.h"
#include "core/ops/rewrite/patterns.h"
#include "core/ops/rewrite/stored_source.h"

namespace eindb {
namespace {

/// A test of each element of a stored tensor.
struct StoredTest {
    /// The test as the program built it.
    Expr mask;
    Expr tested;
    StoredSource source;
    dense::ElementTest test;

    /// The same test of other elements, of the dtype that the kernel takes.
    Expr applied_to(const Expr& x) const {
        Operands operands{x};
        if (test.constant) operands.push_back(full(x.shape(), *test.constant));
        if (test.constant_is_first) std::swap(operands[0], operands[1]);
        return same_function(mask.node(), operands);
    }
};

std::optional<StoredTest> as_stored_test(const Expr& mask) {
    if (mask.dtype() != DType::boolean || mask.is_sparse() || mask.node().held())
        return std::nullopt;
    const Operands& operands = mask.node().inputs();
    if (mask.node().kernel() == nullptr || operands.size() > 2) return std::nullopt;

    std::optional<StoredSource> source = StoredSource::of(operands[0]);
    const bool is_second = !source && operands.size() == 2;
    if (is_second) source = StoredSource::of(operands[1]);
    if (!source) return std::nullopt;
    const Expr& tested = operands[is_second ? 1 : 0];
    if (cast_operand(mask) != nullptr)
        return as_stored_test(op::ne(tested, full({}, Scalar::zero(tested.dtype()))));

    static constexpr std::array functions{&op::lt, &op::lte,   &op::gt,    &op::gte,     &op::eq,
                                          &op::ne, &op::isnan, &op::isinf, &op::isfinite};
    const auto* function = std::ranges::find_if(
        functions, [&](const ElementwiseOp* each) { return each->operands_of(mask) != nullptr; });
    if (function == functions.end()) return std::nullopt;

    dense::ElementTest test{
        .kernel = mask.node().kernel(), .dtype = tested.dtype(), .constant_is_first = is_second};
    if (operands.size() == 2) {
        test.constant = known_number(operands[is_second ? 0 : 1]);
        if (!test.constant) return std::nullopt;
    }
    if (*function == &op::eq || *function == &op::ne)
        test.side = op::lt.apply(operands).node().kernel();
    return StoredTest{mask, tested, *std::move(source), test};
}

/// Counts the elements that pass a test. Its input is their mask, on the axes of the stored tensor.
class CountNode final : public Node {
public:
    CountNode(const Expr& mask, StoredTest stored)
        : Node({DType::int64, {}}, {mask}), stored_(std::move(stored)) {}

    std::string describe() const override { return "count by blocks"; }
    Region demand(std::size_t /*input*/, const Region& /*window*/) const override {
        return *stored_.source.region;
    }

    TensorPtr lower(const Lowering& plan) const override {
        const auto& [tensor, region] = stored_.source;
        check_dense_extent(shape_of(*region));
        const Index count = dense::count_passing(*tensor, *region, stored_.test, *plan.dense(0));
        return array_tensor(Array::filled(Scalar::integer(count), {}));
    }

private:
    StoredTest stored_;
};

Expr count_of(const StoredTest& stored) {
    const auto is_unread = [stored](Index number, const Statistics& found) {
        return stored.test.is_settled(found) ||
               (stored.test.count(found) && stored.source.holds_block(number));
    };
    const Expr elements = leaf(dense::skipping(stored.source.tensor, is_unread));
    return make_node<CountNode>(stored.applied_to(cast(elements, stored.test.dtype)), stored);
}

/// `x`, skipping the blocks that hold none of its `count` best elements.
std::optional<Expr> without_losers(const Expr& x, Index count, bool largest,
                                   dense::NanRank nan_rank) {
    const std::optional<StoredSource> source = StoredSource::of(x);
    if (!source || !source->has_whole_blocks() || count == 0 || !source->has_statistics())
        return std::nullopt;
    // Rounding 64-bit integers could lift a skipped block level with a winner.
    if (item_size(source->tensor->dtype()) == 8 && source->tensor->dtype() != x.dtype())
        return std::nullopt;
    return with_source(
        x, dense::skipping(source->tensor, dense::outside_top(*source->tensor, *source->region,
                                                              count, largest, nan_rank)));
}

}  // namespace

std::optional<Expr> count_from_statistics(const Expr& x) {
    const auto* node = x.rank() == 0 ? pending_as<ReduceNode>(x) : nullptr;
    if (node == nullptr) return std::nullopt;
    const Reduction* reduce = &node->reduction();
    const Expr* mask = node->inputs().data();
    if (reduce == &reduction::mean) {
        mask = x.dtype() == DType::float64 ? cast_operand(*mask) : nullptr;
    } else if (reduce != &reduction::sum && reduce != &reduction::any &&
               reduce != &reduction::all) {
        return std::nullopt;
    }
    const std::optional<StoredTest> stored = mask != nullptr ? as_stored_test(*mask) : std::nullopt;
    const auto tells_count = [&](const Statistics& found) {
        return stored->test.count(found).has_value();
    };
    if (!stored || !stored->source.has_whole_blocks() ||
        !stored->source.has_statistics(tells_count))
        return std::nullopt;

    const Expr count = count_of(*stored);
    const Expr size = number(Scalar::integer(element_count(mask->shape())));
    if (reduce == &reduction::mean) return count / size;
    return reduce == &reduction::all ? op::eq(count, size) : cast(count, x.dtype());
}

std::optional<Expr> skip_settled_blocks(const Expr& x) {
    const std::optional<StoredTest> stored = as_stored_test(x);
    if (!stored) return std::nullopt;
    const auto is_settled = [test = stored->test](const Statistics& found) {
        return test.is_settled(found);
    };
    if (!stored->source.has_statistics(is_settled)) return std::nullopt;
    const TensorPtr elements = dense::skipping(
        stored->source.tensor,
        [=](Index /*number*/, const Statistics& found) { return is_settled(found); });
    return stored->applied_to(with_source(stored->tested, elements));
}

std::optional<Expr> skip_losing_blocks(const Expr& x) {
    if (const auto* top = pending_as<TopOfRows>(x); top != nullptr && x.shape()[0] == 1) {
        const auto rows =
            without_losers(top->inputs()[0], top->count(), top->largest(), dense::NanRank::worst);
        if (rows) return make_node<TopOfRows>(*rows, top->count(), top->largest());
    }
    const auto* node = x.rank() == 0 ? pending_as<ReduceNode>(x) : nullptr;
    if (node == nullptr) return std::nullopt;
    const Reduction& reduce = node->reduction();
    if (&reduce != &reduction::argmin && &reduce != &reduction::argmax) return std::nullopt;
    const auto elements =
        without_losers(node->inputs()[0], 1, &reduce == &reduction::argmax, dense::NanRank::best);
    return elements ? std::optional(reduce(*elements, node->axes())) : std::nullopt;
}

}  // namespace eindb

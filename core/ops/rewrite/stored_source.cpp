#include "core/ops/rewrite/stored_source.h"

#include "core/exec/dense/block_statistics.h"
#include "core/ops/elementwise.h"
#include "core/ops/shape/reshape_node.h"
#include "core/ops/shape/view_node.h"
#include "core/ops/times.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// Fewer blocks are read as quickly as a plan is changed.
constexpr Index least_blocks = 8;
constexpr int longest_chain = 8;

bool widens(DType from, DType to) { return promote(from, to) == to && !is_complex(to); }

}  // namespace

std::optional<StoredSource> StoredSource::of(const Expr& x) {
    if (!is_numeric(x.dtype())) return std::nullopt;
    if (x.is_sparse() || x.rank() == 0 || is_empty(whole(x.shape()))) return std::nullopt;
    std::optional<Region> region = whole(x.shape());
    const Expr* link = &x;
    for (int links = 0; !link->node().held(); ++links, link = link->node().inputs().data()) {
        if (links == longest_chain) return std::nullopt;
        if (const auto* view = pending_as<ViewNode>(*link)) {
            if (view->map().repeats()) region.reset();
            if (region) region = view->map().input_region(*region);
        } else if (const auto* reshape = pending_as<ReshapeNode>(*link)) {
            const bool is_whole = region && shape_of(*region) == link->shape();
            region = is_whole ? std::optional(whole(reshape->inputs()[0].shape())) : std::nullopt;
        } else if (counted_operand(*link) != nullptr) {
            continue;
        } else if (const Expr* operand = cast_operand(*link);
                   operand == nullptr || !widens(operand->dtype(), link->dtype())) {
            return std::nullopt;
        }
    }
    auto tensor = std::dynamic_pointer_cast<const StoredBlocks>(link->node().held());
    if (!tensor || is_complex(tensor->dtype()) || tensor->grid().size() < least_blocks)
        return std::nullopt;
    if (is_time(tensor->dtype())) tensor = dense::as_counts(std::move(tensor));
    return StoredSource{std::move(tensor), std::move(region)};
}

bool StoredSource::has_whole_blocks() const {
    if (!region) return false;
    Index blocks = tensor->grid().cells_within(*region);
    if (const auto stretches = tensor->stretches(); !stretches.empty())
        blocks += stretches.back().blocks->grid().cells_within(stretches.back().part_of(*region));
    return blocks >= least_blocks;
}

bool StoredSource::holds_block(Index number) const {
    const Region block = tensor->grid().region(number);
    const std::optional<Region> part = intersection(block, *region);
    return part && shape_of(*part) == shape_of(block);
}

bool StoredSource::has_statistics(const std::function<bool(const Statistics&)>& useful) const {
    constexpr Index samples = 16;
    const Region sampled = region.value_or(whole(tensor->shape()));
    const Shape shape = shape_of(sampled);
    const std::vector<StoredBlocks::Stretch> stretches = tensor->stretches();
    // An odd step keeps the samples from lining up with the rows.
    const Index step = element_count(shape) / samples | 1;
    for (Index offset = step / 2; offset < element_count(shape); offset += step) {
        Coordinate at = unravel(offset, shape);
        for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] = sampled[axis].at(at[axis]);
        const StoredBlocks* blocks = tensor.get();
        for (const StoredBlocks::Stretch& stretch : stretches) {
            if (at[0] >= stretch.first_row) blocks = stretch.blocks.get();
        }
        const std::optional<Statistics> known = blocks->statistics(blocks->grid().cell_of(at));
        if (known && (!useful || useful(*known))) return true;
    }
    return false;
}

Expr with_source(const Expr& x, const TensorPtr& tensor) {
    if (x.node().held()) return leaf(tensor);
    const Expr input = with_source(x.node().inputs()[0], tensor);
    if (const auto* node = pending_as<ViewNode>(x)) return view(input, node->map());
    // The source of times holds their counts.
    return cast(reshape(input, x.shape()), count_dtype(x.dtype()));
}

const Expr* cast_operand(const Expr& x) {
    const Node& node = x.node();
    if (node.held() || node.kernel() == nullptr || node.inputs().size() != 1) return nullptr;
    const Expr& operand = node.inputs()[0];
    if (!is_numeric(operand.dtype()) || !is_numeric(x.dtype())) return nullptr;
    const bool is_cast =
        operand.dtype() != x.dtype() && node.kernel() == cast_kernel(operand.dtype(), x.dtype());
    return is_cast ? &operand : nullptr;
}

std::optional<Scalar> known_number(const Expr& x) {
    if (const auto* view = pending_as<ViewNode>(x);
        view != nullptr && view->inputs()[0].rank() == 0)
        return known_number(view->inputs()[0]);
    const Array* array = x.rank() == 0 && x.node().held() ? x.node().held()->array() : nullptr;
    return array != nullptr ? array->item() : constant_value(x);
}

}  // namespace eindb

#include "core/ops/view.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/ops/shape/view_node.h"

namespace eindb {
namespace {

class LayoutNode final : public Node {
public:
    LayoutNode(const Expr& x, Layout layout) : Node({x.dtype(), x.shape(), layout}, {x}) {}

    std::string describe() const override { return fmt::format("as_{}", to_string(type().layout)); }
    /// The planner changes the layout of what any node returns.
    TensorPtr lower(const Lowering& plan) const override { return plan.input(0); }
    int cost() const override { return 1; }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        return grad;
    }
};

bool has_axis(const Axes& axes, std::size_t axis) {
    return std::ranges::find(axes, axis) != axes.end();
}

/// Subscripts with `item` at each of `axes`, and whole axes at the other positions.
std::vector<Subscript> at_axes(const Axes& axes, std::size_t count, const Subscript& item) {
    std::vector<Subscript> subscripts(count, Slice{});
    for (const std::size_t axis : axes) subscripts[axis] = item;
    return subscripts;
}

/// Broadcasts along a new axis before `position`, and merges that into its neighbour `axis`.
Expr multiply_axis(const Expr& x, std::size_t axis, Index times, std::size_t position) {
    IndexMap spread{std::vector<IndexMap::InputAxis>(x.rank()), {}};
    for (std::size_t i = 0; i <= x.rank(); ++i) {
        if (i == position) spread.shape.push_back(times);
        // Leaving out axes of extent 1 makes room for the new one at the highest rank.
        if (i == x.rank() || x.shape()[i] == 1) continue;
        spread.input_axes[i].follows = spread.shape.size();
        spread.shape.push_back(x.shape()[i]);
    }
    Shape shape = x.shape();
    shape[axis] = checked_multiply(shape[axis], times);
    return reshape(view(x, spread), shape);
}

}  // namespace

Expr view(const Expr& x, const IndexMap& map) {
    if (map.shape == x.shape() && map == IndexMap::identity(x.shape())) return x;
    return make_node<ViewNode>(x, map);
}

Expr subscript(const Expr& x, const std::vector<Subscript>& subscripts) {
    return view(x, IndexMap::subscripted(x.shape(), subscripts));
}

Expr slice(const Expr& x, const Region& region) { return view(x, IndexMap::sliced(region)); }

Expr narrow(const Expr& x, std::size_t axis, Index start, Index count) {
    Region region = whole(x.shape());
    region[axis] = {start, count, 1};
    return slice(x, region);
}

Expr transpose(const Expr& x, const Axes& permutation) {
    if (!std::ranges::is_permutation(permutation, all_axes(x.rank()))) {
        fail(ErrorCode::shape_mismatch, "the axes {} are not a permutation of those of {}",
             to_string(Shape(permutation.begin(), permutation.end())), to_string(x.type()));
    }
    return view(x, IndexMap::permuted(x.shape(), permutation));
}

Expr swap_axes(const Expr& x, std::size_t a, std::size_t b) {
    Axes permutation = all_axes(x.rank());
    std::swap(permutation[a], permutation[b]);
    return transpose(x, permutation);
}

Expr move_axis(const Expr& x, std::size_t from, std::size_t to) {
    Axes permutation = all_axes(x.rank());
    std::erase(permutation, from);
    permutation.insert(permutation.begin() + static_cast<Index>(to), from);
    return transpose(x, permutation);
}

Expr flip(const Expr& x, const Axes& axes) {
    return subscript(x, at_axes(axes, x.rank(), Slice{{}, {}, -1}));
}

Expr broadcast_to(const Expr& x, const Shape& shape) {
    return shape == x.shape() ? x : view(x, IndexMap::broadcast(x.shape(), shape));
}

Expr expand_dims(const Expr& x, const Axes& axes) {
    return subscript(x, at_axes(axes, x.rank() + axes.size(), NewAxis{}));
}

Expr squeeze(const Expr& x, const Axes& axes) {
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
        if (!has_axis(axes, axis) || x.shape()[axis] == 1) continue;
        fail(ErrorCode::shape_mismatch, "cannot squeeze axis {} of {}: its extent is not 1", axis,
             to_string(x.type()));
    }
    return subscript(x, at_axes(axes, x.rank(), Index{0}));
}

Expr repeat(const Expr& x, Index times, std::size_t axis) {
    if (times < 0) fail(ErrorCode::bad_request, "cannot repeat {} times", times);
    return multiply_axis(x, axis, times, axis + 1);
}

Expr tile(const Expr& x, const Shape& multiples) {
    validate_shape(multiples);
    Expr result = expand_dims(x, all_axes(std::max(multiples.size(), x.rank()) - x.rank()));
    const std::size_t lead = result.rank() - multiples.size();
    for (std::size_t i = multiples.size(); i-- > 0;) {
        if (multiples[i] != 1) result = multiply_axis(result, lead + i, multiples[i], lead + i);
    }
    return result;
}

Expr with_layout(const Expr& x, Layout layout) {
    return x.layout() == layout ? x : make_node<LayoutNode>(x, layout);
}

}  // namespace eindb

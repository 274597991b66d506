#include "core/ops/index/selection.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/exec/indices.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/view.h"
#include "core/tensor/entries.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

class ResolvedIndices final : public ElementwiseNode {
public:
    explicit ResolvedIndices(const std::vector<Expr>& inputs)
        : ElementwiseNode(resolve_indices, DType::int64, Unfilled::computed, inputs) {}

    std::string describe() const override { return "check indices"; }
    int cost() const override { return 1; }
};

/// A list up to this long that is at hand is checked at once, so that an error points at its line.
constexpr Index short_list = 4096;

/// The indices as int64, with negative ones counted from the end.
Expr in_bounds(const Expr& indices, Index extent, std::size_t axis) {
    // An empty list has no dtype of its own.
    if (!is_integer(indices.dtype()) && try_element_count(indices.shape()) != 0) {
        fail(ErrorCode::index_error, "an index array must hold integers or bools, not {}",
             to_string(indices.dtype()));
    }
    const Shape& shape = indices.shape();
    const auto axis_number = static_cast<Index>(axis);
    if (!indices.node().held() || try_element_count(shape).value_or(short_list + 1) > short_list) {
        return make_node<ResolvedIndices>(std::vector{
            cast(with_layout(indices, Layout::dense), DType::int64),
            full(shape, Scalar::integer(extent)), full(shape, Scalar::integer(axis_number))});
    }
    const Array given = read_all(*dense_view(indices.node().held()));
    const Array wide = sparse::cast_values(given.reshaped({given.size()}), DType::int64);
    const Array resolved = Array::allocate(DType::int64, shape);
    const std::array<const void*, 3> operands{wide.data(), &extent, &axis_number};
    resolve_indices(operands.data(), resolved.mutable_data(), resolved.size());
    return leaf(resolved);
}

template <class T>
bool is_basic(const AdvancedSubscript& item) {
    const auto* basic = std::get_if<Subscript>(&item);
    return basic != nullptr && std::holds_alternative<T>(*basic);
}

std::size_t axes_indexed(const AdvancedSubscript& item) {
    if (const auto* array = std::get_if<Expr>(&item)) {
        return array->dtype() == DType::boolean ? array->rank() : 1;
    }
    return is_basic<Index>(item) || is_basic<Slice>(item) ? 1 : 0;
}

/// Whether nothing stands between the arrays, among which NumPy counts plain integers.
bool arrays_are_adjacent(const std::vector<AdvancedSubscript>& items) {
    const auto is_array = [](const AdvancedSubscript& item) {
        return std::holds_alternative<Expr>(item) || is_basic<Index>(item);
    };
    const auto first = std::find_if(items.begin(), items.end(), is_array);
    return std::none_of(std::find_if_not(first, items.end(), is_array), items.end(), is_array);
}

/// Walks the subscripts from left to right.
class SelectionBuilder {
public:
    SelectionBuilder(Shape shape, std::size_t ellipsis_axes)
        : shape_(std::move(shape)), ellipsis_axes_(ellipsis_axes) {}

    void add(const AdvancedSubscript& item) {
        if (const auto* array = std::get_if<Expr>(&item)) {
            if (array->dtype() == DType::boolean) {
                add_mask(*array);
            } else {
                add_indices(in_bounds(*array, shape_[axis_], axis_), Slice{});
            }
        } else {
            selection_.basic.push_back(std::get<Subscript>(item));
            if (is_basic<Ellipsis>(item)) {
                axis_ += ellipsis_axes_;
                view_axis_ += ellipsis_axes_;
            } else if (!is_basic<Index>(item)) {
                ++view_axis_;
            }
        }
        axis_ += axes_indexed(item);
    }

    Selection finish(bool adjacent) {
        Selection& result = selection_;
        const IndexMap sliced = IndexMap::subscripted(shape_, result.basic);
        result.points.first_axis = adjacent ? indexed_[0] : 0;
        const auto first = static_cast<Index>(result.points.first_axis);
        for (std::size_t axis = 0; axis < sliced.shape.size(); ++axis) {
            if (std::find(indexed_.begin(), indexed_.end(), axis) != indexed_.end()) continue;
            result.order.push_back(axis);
            result.shape.push_back(sliced.shape[axis]);
        }
        result.order.insert(result.order.begin() + first, indexed_.begin(), indexed_.end());
        result.map = sliced.then(IndexMap::permuted(sliced.shape, result.order));

        const Shape common = common_shape();
        result.shape.insert(result.shape.begin() + first, common.begin(), common.end());
        validate_shape(result.shape);
        for (Expr& indices : result.points.indices) {
            indices = flatten(broadcast_to(indices, common));
        }
        return std::move(result);
    }

private:
    void add_indices(const Expr& indices, const Subscript& placeholder) {
        selection_.slots.push_back(selection_.basic.size());
        selection_.basic.push_back(placeholder);
        selection_.points.indices.push_back(indices);
        indexed_.push_back(view_axis_++);
    }

    void add_mask(const Expr& mask) {
        if (mask.rank() == 0) {
            add_indices(flatten(argwhere(reshape(mask, {1}))), NewAxis{});
            return;
        }
        const auto first = shape_.begin() + static_cast<Index>(axis_);
        if (!std::equal(mask.shape().begin(), mask.shape().end(), first)) {
            fail(ErrorCode::index_error, "a mask of shape {} does not fit {} from axis {} on",
                 to_string(mask.shape()), to_string(shape_), axis_);
        }
        const Expr coordinates = argwhere(mask);
        for (Index column = 0; column < coordinates.shape()[1]; ++column) {
            add_indices(subscript(coordinates, {Slice{}, column}), Slice{});
        }
    }

    Shape common_shape() const {
        Shape common;
        for (const Expr& indices : selection_.points.indices) {
            try {
                common = broadcast_shapes(common, indices.shape());
            } catch (const Error&) {
                fail(ErrorCode::index_error, "cannot broadcast index arrays of shapes {} and {}",
                     to_string(common), to_string(indices.shape()));
            }
        }
        return common;
    }

    Shape shape_;
    std::size_t ellipsis_axes_;
    std::size_t axis_ = 0;
    std::size_t view_axis_ = 0;
    Axes indexed_;
    Selection selection_;
};

}  // namespace

Expr Selection::from(const Expr& x) const {
    return reshape(take_points(view(x, map), points), shape);
}

Selection select(const Shape& shape, const std::vector<AdvancedSubscript>& subscripts) {
    std::size_t indexed = 0;
    for (const AdvancedSubscript& item : subscripts) indexed += axes_indexed(item);
    if (indexed > shape.size()) {
        fail(ErrorCode::index_error, "too many indices: {} for the shape {}", indexed,
             to_string(shape));
    }
    if (std::count_if(subscripts.begin(), subscripts.end(), is_basic<Ellipsis>) > 1) {
        fail(ErrorCode::index_error, "an index can have only one ellipsis");
    }
    SelectionBuilder builder(shape, shape.size() - indexed);
    for (const AdvancedSubscript& item : subscripts) builder.add(item);
    return builder.finish(arrays_are_adjacent(subscripts));
}

std::optional<std::vector<Subscript>> only_basic(const std::vector<AdvancedSubscript>& subscripts) {
    std::vector<Subscript> basic;
    for (const AdvancedSubscript& item : subscripts) {
        if (std::holds_alternative<Expr>(item)) return std::nullopt;
        basic.push_back(std::get<Subscript>(item));
    }
    return basic;
}

std::optional<Expr> lone_mask(const Shape& shape,
                              const std::vector<AdvancedSubscript>& subscripts) {
    const Expr* mask = subscripts.size() == 1 ? std::get_if<Expr>(subscripts.data()) : nullptr;
    if (mask == nullptr || mask->dtype() != DType::boolean || mask->rank() > shape.size() ||
        !std::equal(mask->shape().begin(), mask->shape().end(), shape.begin())) {
        return std::nullopt;
    }
    return *mask;
}

}  // namespace eindb

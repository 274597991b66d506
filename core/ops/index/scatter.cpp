#include <algorithm>

#include "core/base/axes.h"
#include "core/exec/indices.h"
#include "core/graph/node.h"
#include "core/ops/assign.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/index/selection.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// `x[subscripts] = values` as a write to a region, where that needs no list of points.
std::optional<RegionWrite> plain_write(const Expr& x,
                                       const std::vector<AdvancedSubscript>& subscripts,
                                       const Expr& values) {
    if (const auto basic = only_basic(subscripts)) return region_write(x.type(), *basic, values);

    const std::optional<Expr> mask = lone_mask(x.shape(), subscripts);
    if (!mask || values.rank() > 0) return std::nullopt;
    if (x.is_sparse() && !(mask->is_sparse() && mask->rank() == x.rank())) return std::nullopt;
    Shape aligned = mask->shape();
    aligned.resize(x.rank(), 1);
    const Expr result = where(reshape(*mask, aligned), convert(values, x.dtype()), x);
    return RegionWrite{whole(x.shape()), with_layout(result, x.layout())};
}

/// `values`, converted and broadcast to one for each selected element, in the taken shape.
Expr selected_values(const Expr& x, const Selection& selection, Expr values) {
    // Zeros that are broadcast over a sparse tensor must not be walked.
    if (x.is_sparse() && !selection.shape.empty()) {
        values = convert(values, x.dtype());
        values = with_layout(values.rank() == 0 ? reshape(values, {1}) : values, Layout::sparse);
    }
    const Expr fitted = region_write({x.dtype(), selection.shape, x.layout()}, {}, values).values;
    return reshape(fitted, selection.points.taken_shape(selection.map.shape));
}

/// Rewrites all of the region that the basic subscripts select.
RegionWrite enclosing_write(const Expr& x, const Selection& selection, const Expr& values) {
    const Expr written = put_points(view(x, selection.map), selection.points, values);
    return region_write(x.type(), selection.basic, transpose(written, inverse_of(selection.order)));
}

/// For each axis of the tensor, the flat list of the selected elements' indices on it.
std::vector<Expr> selected_coordinates(const Selection& selection) {
    const Points& points = selection.points;
    const Shape shape = points.taken_shape(selection.map.shape);
    Shape line(shape.size(), 1);
    line[points.first_axis] = points.count();

    const auto positions_on = [&](std::size_t axis) {
        if (axis < points.first_axis) return iota_along(shape, axis);
        if (axis < points.end_axis())
            return reshape(points.indices[axis - points.first_axis], line);
        return iota_along(shape, axis + 1 - points.indices.size());
    };
    std::vector<Expr> coordinates;
    for (const IndexMap::InputAxis& axis : selection.map.input_axes) {
        Expr indices = number(Scalar::integer(axis.offset));
        if (axis.follows) {
            indices = indices + positions_on(*axis.follows) * number(Scalar::integer(axis.step));
        }
        coordinates.push_back(flatten(broadcast_to(indices, shape)));
    }
    return coordinates;
}

void write_each_element(Catalog& catalog, std::string_view name, const Selection& selection,
                        const Expr& values) {
    const Index count = element_count(values.shape());
    // One more coordinate sorts later writes to an element before earlier ones.
    std::vector<Expr> columns = selected_coordinates(selection);
    columns.push_back(flip(iota({count}), {0}));
    columns.push_back(flatten(values));
    catalog.write_entries(name, *first_at_each_coordinate(plan(columns)), WriteOp::set);
}

void write_each_point(Catalog& catalog, std::string_view name, const Expr& x,
                      const Selection& selection, const Expr& values) {
    const Points& points = selection.points;
    const Array indices = evaluate(stack(points.indices, 1));
    std::vector<Subscript> target = selection.basic;
    std::vector<Subscript> source(points.first_axis + 1, Slice{});
    std::vector<Region> regions;
    std::vector<Expr> parts;
    for (Index point = 0; point < points.count(); ++point) {
        for (std::size_t i = 0; i < selection.slots.size(); ++i) {
            target[selection.slots[i]] = indices.at({point, static_cast<Index>(i)}).to_int64();
        }
        source.back() = point;
        const RegionWrite write = region_write(x.type(), target, subscript(values, source));
        regions.push_back(write.region);
        parts.push_back(write.values);
    }
    const std::vector<TensorPtr> planned = plan(parts);
    for (std::size_t i = 0; i < parts.size(); ++i) {
        catalog.write(name, regions[i], planned[i], WriteOp::set);
    }
}

/// Whether the selection is a few long runs, each of which a basic index can name.
bool has_few_large_points(const Expr& x, const Selection& selection) {
    constexpr Index many = 1024;
    const Index count = selection.points.count();
    const auto is_slice = [&](std::size_t slot) {
        return std::holds_alternative<Slice>(selection.basic[slot]);
    };
    const std::optional<Index> touched = try_element_count(selection.shape);
    // Strings have no other way to be written one by one.
    const bool are_large = !touched || *touched / many >= count || is_string(x.dtype());
    return count > 0 && count <= many && are_large && selection.points.first_axis == 0 &&
           std::all_of(selection.slots.begin(), selection.slots.end(), is_slice);
}

/// Whether listing the selected elements costs less than rewriting the region around them.
bool has_few_elements(const Expr& x, const Selection& selection) {
    const std::optional<Index> touched = try_element_count(selection.shape);
    if (!touched || is_string(x.dtype())) return false;
    if (x.is_sparse()) return *touched <= std::max(selection.points.count(), Index{1} << 20U);
    return *touched <= element_count(selection.map.shape) / 16;
}

}  // namespace

Expr scatter(const Expr& x, const std::vector<AdvancedSubscript>& subscripts, const Expr& values) {
    if (const auto write = plain_write(x, subscripts, values)) return assign(x, *write);
    const Selection selection = select(x.shape(), subscripts);
    return assign(x, enclosing_write(x, selection, selected_values(x, selection, values)));
}

void scatter_into(Catalog& catalog, std::string_view name, const Expr& x,
                  const std::vector<AdvancedSubscript>& subscripts, const Expr& values) {
    std::optional<RegionWrite> write = plain_write(x, subscripts, values);
    if (!write) {
        const Selection selection = select(x.shape(), subscripts);
        const Expr selected = selected_values(x, selection, values);
        if (has_few_large_points(x, selection)) {
            return write_each_point(catalog, name, x, selection, selected);
        }
        if (has_few_elements(x, selection)) {
            return write_each_element(catalog, name, selection, selected);
        }
        write = enclosing_write(x, selection, selected);
    }
    catalog.write(name, write->region, plan(write->values), WriteOp::set);
}

}  // namespace eindb

#include "core/ops/index/points.h"

#include "core/ops/elementwise.h"
#include "core/ops/index/rows.h"
#include "core/ops/index/sparse_points.h"
#include "core/ops/shape/merge_axes.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

/// The points' row-major positions among their own axes of `shape`.
Expr row_numbers(const Shape& shape, const Points& points) {
    Expr rows = points.indices[0];
    for (std::size_t i = 1; i < points.indices.size(); ++i) {
        rows = rows * number(Scalar::integer(shape[points.first_axis + i])) + points.indices[i];
    }
    return rows;
}

Expr value_rows(const Points& points, const Expr& values) {
    return merge_axes(values, points.first_axis, points.first_axis + 1);
}

}  // namespace

Shape Points::taken_shape(const Shape& shape) const {
    Shape taken(shape.begin(), shape.begin() + static_cast<Index>(first_axis));
    taken.push_back(count());
    taken.insert(taken.end(), shape.begin() + static_cast<Index>(end_axis()), shape.end());
    return taken;
}

Expr take_points(const Expr& x, const Points& points) {
    if (x.is_sparse()) return take_sparse_points(x, points);
    if (points.indices.size() == 1 && try_byte_count(x.dtype(), x.shape()))
        return take_rows(x, points.indices[0], points.first_axis);
    const Expr rows = merge_axes(x, points.first_axis, points.end_axis());
    return reshape(take_rows(rows, row_numbers(x.shape(), points)), points.taken_shape(x.shape()));
}

Expr put_points(const Expr& x, const Points& points, const Expr& values) {
    if (x.is_sparse()) return put_sparse_points(x, points, with_layout(values, Layout::sparse));
    const Expr rows = merge_axes(x, points.first_axis, points.end_axis());
    return reshape(put_rows(rows, row_numbers(x.shape(), points), value_rows(points, values)),
                   x.shape());
}

Expr sum_at_points(const Shape& shape, const Points& points, const Expr& values) {
    const Index extent = merged_shape(shape, points.first_axis, points.end_axis())[1];
    return reshape(sum_rows(extent, row_numbers(shape, points), value_rows(points, values)), shape);
}

}  // namespace eindb

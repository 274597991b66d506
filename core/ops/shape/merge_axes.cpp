#include "core/ops/shape/merge_axes.h"

#include "core/base/error.h"
#include "core/ops/view.h"

namespace eindb {

Expr merge_axes(const Expr& x, std::size_t first, std::size_t end) {
    if (!try_byte_count(x.dtype(), x.shape())) {
        fail(ErrorCode::too_large, "{} has 2^63 bytes or more; slice it first",
             to_string(x.type()));
    }
    return reshape(with_layout(x, Layout::dense), merged_shape(x.shape(), first, end));
}

Expr to_rows(const Expr& x, std::size_t axis) {
    const Shape merged = merged_shape(x.shape(), axis, axis + 1);
    return reshape(move_axis(x, axis, x.rank() - 1),
                   {checked_multiply(merged[0], merged[2]), merged[1]});
}

Expr from_rows(const Expr& rows, const Shape& shape, std::size_t axis) {
    Shape moved = shape;
    moved.erase(moved.begin() + static_cast<Index>(axis));
    moved.push_back(rows.shape()[1]);
    return move_axis(reshape(rows, moved), shape.size() - 1, axis);
}

}  // namespace eindb

#include "core/exec/sparse/product/product.h"

#include "core/exec/sparse/views/view.h"

namespace eindb::sparse {
namespace {

/// Exchanges the two groups of axes that follow the batch axes.
TensorPtr swap_groups(const TensorPtr& x, std::size_t batch, std::size_t first) {
    const Axes second = axis_run(batch + first, x->rank() - batch - first);
    const Axes order = joined(joined(all_axes(batch), second), axis_run(batch, first));
    return rearranged(x, order);
}

}  // namespace

TensorPtr product(const TensorPtr& a, const TensorPtr& b, const ProductAxes& axes, Layout layout) {
    const ProductRoles roles(axes);
    if (is_empty(whole(a->shape())) || is_empty(whole(b->shape()))) {
        return zeros(a->dtype(), roles.result_shape(*a, *b));
    }
    if (!a->is_sparse()) {
        const TensorPtr mirrored =
            product(swap_groups(b, axes.batch, axes.inner), swap_groups(a, axes.batch, axes.left),
                    {axes.batch, axes.right, axes.inner, axes.left}, layout);
        return swap_groups(mirrored, axes.batch, axes.right);
    }
    if (b->is_sparse()) return sparse_times_sparse(sparse_view(a), sparse_view(b), roles);
    return sparse_times_dense(sparse_view(a), dense_view(b), roles, layout);
}

}  // namespace eindb::sparse

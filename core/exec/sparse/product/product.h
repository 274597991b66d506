#pragma once

#include "core/base/axes.h"
#include "core/exec/sparse/operations.h"

namespace eindb::sparse {

/// Which axes of the operands and of the result play which part in a product.
struct ProductRoles {
    explicit ProductRoles(const ProductAxes& axes)
        : rows(all_axes(axes.batch + axes.left)),
          a_inner(axis_run(rows.size(), axes.inner)),
          a_keys(joined(all_axes(axes.batch), a_inner)),
          b_keys(all_axes(a_keys.size())),
          b_right(axis_run(b_keys.size(), axes.right)),
          right(axis_run(rows.size(), axes.right)) {}

    Shape result_shape(const Tensor& a, const Tensor& b) const {
        return joined(pick(a.shape(), rows), pick(b.shape(), b_right));
    }

    /// What a region of the result needs of `a`.
    Region a_region(const Tensor& a, const Region& region) const {
        return joined(pick(region, rows), pick(whole(a.shape()), a_inner));
    }

    Axes rows;  ///< Batch and left, in `a` and in the result.
    Axes a_inner;
    Axes a_keys;  ///< Batch and inner, which choose a row of `b`.
    Axes b_keys;
    Axes b_right;
    Axes right;  ///< In the result.
};

/// No extent of the operands is 0.
TensorPtr sparse_times_dense(const SparsePtr& a, const DensePtr& b, const ProductRoles& roles,
                             Layout layout);
SparsePtr sparse_times_sparse(const SparsePtr& a, const SparsePtr& b, const ProductRoles& roles);

}  // namespace eindb::sparse

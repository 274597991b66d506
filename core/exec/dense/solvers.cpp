// LAPACK on stacks of row-major matrices, which it sees as their transposes.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/base/element.h"
#include "core/base/error.h"
#include "core/exec/dense/batched.h"
#include "core/kernels/lapack.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Calls `visitor.template operator()<T>()` with the element type of float64 or complex128.
template <class Visitor>
bool visit_precise_dtype(DType dtype, const Visitor& visitor) {
    return is_complex(dtype) ? visitor.template operator()<Complex128>()
                             : visitor.template operator()<double>();
}

Array read_finite(const DenseTensor& matrices, const Range& items, std::string_view wanted) {
    Array a = read_items(matrices, items);
    const auto* parts = a.data<double>();
    if (!std::all_of(parts, parts + a.size_bytes() / sizeof(double),
                     [](double part) { return std::isfinite(part); })) {
        fail(ErrorCode::non_finite, "a matrix with NaN or infinity has no {}", wanted);
    }
    return a;
}

Index svd_bytes(DType dtype, Index rows, Index columns) {
    const Index workspace = lapack::pseudo_inverse_workspace(rows, columns);
    return byte_count(dtype, {checked_add(workspace, rows * columns)});
}

}  // namespace

ItemWork solve_from_right(DType dtype, Index n) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Shape& shape = operands[1]->shape();
        const Index sides = shape[1];
        const Array a = read_items(*operands[0], items);
        read_parallel(*operands[1], item_region(shape, items), out);
        for (Index item = 0; item < items.count; ++item) {
            const bool solved = visit_precise_dtype(a.dtype(), [&]<class T>() {
                return lapack::solve(n, sides, a.mutable_data<T>() + item * n * n,
                                     out.mutable_data<T>() + item * sides * n);
            });
            if (solved) continue;
            const std::string which = shape[0] == 1
                                          ? "the matrix"
                                          : fmt::format("matrix {} of the stack", items.at(item));
            fail(ErrorCode::singular_matrix, "{} is singular; pinv gives a least-squares solution",
                 which);
        }
    };
    return {byte_count(dtype, {n, n + 1}), compute};
}

ItemWork pseudo_invert(DType dtype, Index rows, Index columns, double cutoff) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Array a = read_finite(*operands[0], items, "pseudo-inverse");
        // LAPACK sees both matrices transposed, which changes nothing.
        for (Index first = 0; first < a.size(); first += rows * columns) {
            const bool converged = visit_precise_dtype(a.dtype(), [&]<class T>() {
                return lapack::pseudo_invert(columns, rows, cutoff, a.mutable_data<T>() + first,
                                             out.mutable_data<T>() + first);
            });
            if (!converged) fail(ErrorCode::singular_matrix, "the SVD did not converge");
        }
    };
    return {svd_bytes(dtype, rows, columns), compute};
}

ItemWork decompose(DType dtype, Index rows, Index columns) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Array a = read_finite(*operands[0], items, "singular values");
        for (Index item = 0; item < items.count; ++item) {
            const bool converged = visit_precise_dtype(a.dtype(), [&]<class T>() {
                return lapack::decompose(columns, rows, a.mutable_data<T>() + item * rows * columns,
                                         out.mutable_data<T>() + item * (out.size() / items.count));
            });
            if (!converged) fail(ErrorCode::singular_matrix, "the SVD did not converge");
        }
    };
    return {svd_bytes(dtype, rows, columns), compute};
}

}  // namespace eindb::dense

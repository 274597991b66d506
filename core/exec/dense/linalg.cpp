#include "core/exec/dense/linalg.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/element.h"
#include "core/base/error.h"
#include "core/base/job.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

/// Calls `visitor.template operator()<T>()` with the element type of float64 or complex128.
template <class Visitor>
bool visit_precise_dtype(DType dtype, const Visitor& visitor) {
    return is_complex(dtype) ? visitor.template operator()<Complex128>()
                             : visitor.template operator()<double>();
}

void check_finite(const Array& matrices, std::string_view wanted) {
    const std::span parts(matrices.data<double>(), matrices.size_bytes() / sizeof(double));
    if (!std::ranges::all_of(parts, [](double part) { return std::isfinite(part); })) {
        fail(ErrorCode::non_finite, "a matrix with NaN or infinity has no {}", wanted);
    }
}

[[noreturn]] void fail_for_matrix(const DenseTensor& stack, Index number, std::string_view fault) {
    if (stack.shape()[0] == 1) fail(ErrorCode::singular_matrix, "the matrix {}", fault);
    fail(ErrorCode::singular_matrix, "matrix {} of the stack {}", number, fault);
}

constexpr std::string_view not_converged = "keeps the iteration from converging";

/// What is common to the factorisations.
struct Method {
    /// What a matrix that is not finite has none of; empty if it may be.
    std::string_view wanted;
    /// What is wrong with a matrix if `run` gives false.
    std::string_view fault = not_converged;
    /// In elements, besides a copy of the matrix.
    Index workspace = 0;
};

/// `run` takes one matrix by columns, as `double*` or `Complex128*`, and where its results go.
template <class Run>
ItemWork on_each_matrix(DType dtype, Index rows, Index columns, Method method, Run run) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const DenseTensor& stack = *operands[0];
        const Array a = Array::allocate(dtype, {items.count, columns, rows});
        read_parallel(stack, item_region(stack.shape(), items), a.transposed({0, 2, 1}));
        if (!method.wanted.empty()) check_finite(a, method.wanted);
        for (Index item = 0; item < items.count; ++item) {
            check_job();
            const bool succeeded = visit_precise_dtype(dtype, [&]<class T>() {
                return run(a.mutable_data<T>() + item * rows * columns,
                           out.mutable_data() + item * out.strides()[0]);
            });
            if (!succeeded) fail_for_matrix(stack, items.at(item), method.fault);
        }
    };
    const Index elements = checked_add(checked_multiply(rows, columns), method.workspace);
    return {byte_count(dtype, {elements}), compute};
}

template <class T>
T* elements_at(std::byte* bytes) {
    return reinterpret_cast<T*>(bytes);
}

std::vector<Shape> eigen_shapes(Index n, bool with_vectors) {
    return with_vectors ? std::vector<Shape>{{n}, {n, n}} : std::vector<Shape>{{n}};
}

}  // namespace

ItemWork solve_from_right(DType dtype, Index n) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Shape& shape = operands[1]->shape();
        const Index sides = shape[1];
        // LAPACK sees the transposes, and so solves from the left.
        const Array a = read_items(*operands[0], items);
        read_parallel(*operands[1], item_region(shape, items), out);
        for (Index item = 0; item < items.count; ++item) {
            const bool solved = visit_precise_dtype(a.dtype(), [&]<class T>() {
                return lapack::solve(n, sides, a.mutable_data<T>() + item * n * n,
                                     out.mutable_data<T>() + item * sides * n);
            });
            if (solved) continue;
            fail_for_matrix(*operands[1], items.at(item),
                            "is singular; pinv gives a least-squares solution");
        }
    };
    return {byte_count(dtype, {n, n + 1}), compute};
}

ItemWork pseudo_invert(DType dtype, Index rows, Index columns, double cutoff) {
    const auto compute = [=](const std::vector<DensePtr>& operands, const Range& items,
                             const Array& out) {
        const Array a = read_items(*operands[0], items);
        check_finite(a, "pseudo-inverse");
        // LAPACK sees both matrices transposed, which changes nothing.
        for (Index item = 0; item < items.count; ++item) {
            const Index first = item * rows * columns;
            const bool converged = visit_precise_dtype(a.dtype(), [&]<class T>() {
                return lapack::pseudo_invert(columns, rows, cutoff, a.mutable_data<T>() + first,
                                             out.mutable_data<T>() + first);
            });
            if (!converged) fail_for_matrix(*operands[0], items.at(item), not_converged);
        }
    };
    const Index workspace = lapack::svd_workspace(rows, columns);
    return {byte_count(dtype, {checked_add(workspace, rows * columns)}), compute};
}

Factorization log_determinant(DType dtype, Index n) {
    const auto run = [=]<class T>(T* a, std::byte* out) {
        lapack::log_determinant(n, a, elements_at<T>(out));
        return true;
    };
    return {fmt::format("determinant of order {}", n),
            dtype,
            {Shape{}, Shape{}},
            on_each_matrix(dtype, n, n, {.workspace = n}, run)};
}

Factorization cholesky(DType dtype, Index n) {
    const auto run = [=]<class T>(T* a, std::byte* out) {
        return lapack::cholesky(n, a, elements_at<T>(out));
    };
    const Method method{"Cholesky factor", "is not positive definite"};
    return {fmt::format("Cholesky factor of order {}", n),
            dtype,
            {{n, n}},
            on_each_matrix(dtype, n, n, method, run)};
}

Factorization qr(DType dtype, Index rows, Index columns, Index q_columns) {
    const auto run = [=]<class T>(T* a, std::byte* out) {
        lapack::qr(rows, columns, q_columns, a, elements_at<T>(out));
        return true;
    };
    std::vector<Shape> shapes{{std::min(rows, columns), columns}};
    if (q_columns > 0) shapes.push_back({rows, q_columns});
    const Method method{.wanted = "QR factors",
                        .workspace = lapack::panel_workspace(rows, std::max(columns, q_columns))};
    return {fmt::format("QR of {} by {}", rows, columns), dtype, std::move(shapes),
            on_each_matrix(dtype, rows, columns, method, run)};
}

Factorization svd(DType dtype, Index rows, Index columns, lapack::Vectors vectors) {
    const auto run = [=]<class T>(T* a, std::byte* out) {
        return lapack::svd(rows, columns, vectors, a, elements_at<T>(out));
    };
    const Index k = std::min(rows, columns);
    std::vector<Shape> shapes{{k}};
    Method method{.wanted = "singular values", .workspace = lapack::panel_workspace(rows, columns)};
    if (vectors != lapack::Vectors::none) {
        const bool is_full = vectors == lapack::Vectors::full;
        shapes.insert(shapes.end(), {{rows, is_full ? rows : k}, {is_full ? columns : k, columns}});
        method.workspace = lapack::svd_workspace(rows, columns);
    }
    return {fmt::format("SVD of {} by {}", rows, columns), dtype, std::move(shapes),
            on_each_matrix(dtype, rows, columns, method, run)};
}

Factorization eigh(DType dtype, Index n, bool with_vectors) {
    const auto run = [=]<class T>(T* a, std::byte* out) {
        return lapack::eigh(n, with_vectors, a, elements_at<T>(out));
    };
    const Index squares = with_vectors ? element_count({2, n, n}) : 0;
    const Method method{.wanted = "eigenvalues",
                        .workspace = checked_add(squares, lapack::panel_workspace(n, n))};
    return {fmt::format("Hermitian eigenproblem of order {}", n), dtype,
            eigen_shapes(n, with_vectors), on_each_matrix(dtype, n, n, method, run)};
}

Factorization eig(DType dtype, Index n, bool with_vectors) {
    const auto run = [=]<class T>(T* a, std::byte* out) {
        return lapack::eig(n, with_vectors, a, elements_at<Complex128>(out));
    };
    const Index squares = with_vectors ? checked_multiply(n, n) : 0;
    const Method method{.wanted = "eigenvalues",
                        .workspace = checked_add(squares, lapack::panel_workspace(n, n))};
    return {fmt::format("eigenproblem of order {}", n), DType::complex128,
            eigen_shapes(n, with_vectors), on_each_matrix(dtype, n, n, method, run)};
}

}  // namespace eindb::dense

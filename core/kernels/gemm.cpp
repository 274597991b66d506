#include "core/kernels/gemm.h"

#include <cblas.h>

#include <algorithm>
#include <vector>

#include "core/base/element.h"
#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/kernels/dot_products.h"
#include "core/kernels/vectors.h"

namespace eindb {
namespace {

/// Below this many multiplications, calling BLAS costs more than the product.
constexpr Index smallest_blas_product = 128;

template <class T>
T* elements_of(const Matrix& matrix) {
    return reinterpret_cast<T*>(const_cast<std::byte*>(matrix.data));
}

template <class T>
T multiply_add(T sum, T a, T b) {
    if constexpr (std::is_same_v<T, bool>) {
        return sum || (a && b);
    } else if constexpr (std::is_integral_v<T>) {
        using Wide = std::common_type_t<T, unsigned>;
        return static_cast<T>(Wide{sum} + Wide{a} * Wide{b});
    } else {
        return sum + a * b;
    }
}

template <class T>
void gemm_by_loops(const Matrix& a, const Matrix& b, const Matrix& out, bool overwrite) {
    const bool by_rows = b.column_stride == 1 && b.columns >= 4;
    for (Index i = 0; i < a.rows; ++i) {
        const T* left = elements_of<T>(a) + i * a.row_stride;
        T* row = elements_of<T>(out) + i * out.row_stride;
        if (overwrite) std::fill_n(row, b.columns, T{});
        if (by_rows) {
            for (Index k = 0; k < a.columns; ++k) {
                const T factor = left[k * a.column_stride];
                const T* right = elements_of<T>(b) + k * b.row_stride;
                for (Index j = 0; j < b.columns; ++j)
                    row[j] = multiply_add(row[j], factor, right[j]);
            }
            continue;
        }
        for (Index j = 0; j < b.columns; ++j) {
            const T* right = elements_of<T>(b) + j * b.column_stride;
            T sum = row[j];
            for (Index k = 0; k < a.columns; ++k) {
                sum = multiply_add(sum, left[k * a.column_stride], right[k * b.row_stride]);
            }
            row[j] = sum;
        }
    }
}

/// A matrix as BLAS describes it: stored by rows, and perhaps to be transposed.
struct BlasMatrix {
    explicit BlasMatrix(const Matrix& matrix)
        : transpose(matrix.is_row_major() ? CblasNoTrans : CblasTrans) {
        const Matrix stored = matrix.is_row_major() ? matrix : matrix.transposed();
        rows = static_cast<int>(stored.rows);
        columns = static_cast<int>(stored.columns);
        stride = static_cast<int>(stored.rows > 1 ? stored.row_stride : stored.columns);
    }

    CBLAS_TRANSPOSE transpose;
    int rows;
    int columns;
    int stride;
};

/// BLAS takes real factors by value and complex ones by address.
template <class T>
auto blas_factor(const T& value) {
    if constexpr (ComplexElement<T>) {
        return &value;
    } else {
        return value;
    }
}

/// BLAS reads several short rows at once, which the processor fails to fetch ahead from memory.
/// Reading them once in order is quicker.
void prefetch_short_rows(const BlasMatrix& shape, const std::byte* elements, Index item) {
    const Index bytes = Index{shape.rows} * shape.stride * item;
    if (shape.stride != shape.columns || shape.stride * item > 8192 || bytes < (64 << 10) ||
        bytes > (512 << 10))
        return;
    for (Index offset = 0; offset < bytes; offset += cache_line_bytes)
        static_cast<void>(*static_cast<const volatile std::byte*>(elements + offset));
}

template <class T, auto Gemv>
void blas_vector_product(const Matrix& a, const Matrix& vector, const Matrix& out, bool overwrite) {
    const T one = 1;
    T* sums = elements_of<T>(out);
    const auto step = static_cast<int>(out.rows > 1 ? out.row_stride : 1);
    // Some builds scale by a zero factor instead of overwriting, and would keep a stray NaN.
    for (Index i = 0; overwrite && i < out.rows; ++i) sums[i * step] = 0;
    const BlasMatrix left(a);
    prefetch_short_rows(left, a.data, sizeof(T));
    Gemv(CblasRowMajor, left.transpose, left.rows, left.columns, blas_factor(one),
         elements_of<T>(a), left.stride, elements_of<T>(vector),
         static_cast<int>(vector.rows > 1 ? vector.row_stride : 1), blas_factor(one), sums, step);
}

template <class T, auto Gemm, auto Gemv>
void gemm_by_blas(const Matrix& a, const Matrix& b, const Matrix& out, bool overwrite) {
    if (a.rows * a.columns * b.columns < smallest_blas_product)
        return gemm_by_loops<T>(a, b, out, overwrite);
    if (b.columns == 1) return blas_vector_product<T, Gemv>(a, b, out, overwrite);
    if (a.rows == 1)
        return blas_vector_product<T, Gemv>(b.transposed(), a.transposed(), out.transposed(),
                                            overwrite);

    const T one = 1;
    const T kept = overwrite ? 0 : 1;
    const BlasMatrix left(a);
    const BlasMatrix right(b);
    Gemm(CblasRowMajor, left.transpose, right.transpose, static_cast<int>(a.rows),
         static_cast<int>(b.columns), static_cast<int>(a.columns), blas_factor(one),
         elements_of<T>(a), left.stride, elements_of<T>(b), right.stride, blas_factor(kept),
         elements_of<T>(out), static_cast<int>(out.row_stride));
}

/// Whether one operand has only a few of the runs that are multiplied together, but more than one.
bool suits_dot_products(DType dtype, const Matrix& a, const Matrix& b) {
    const Index fewer = std::min(a.rows, b.columns);
    return is_float(dtype) && fewer > 1 && fewer <= 16 && a.columns >= shortest_dot_product &&
           a.is_row_major() && b.is_column_major() && has_vectors();
}

/// Small whole numbers make the product exact, so it must equal that of plain loops.
template <class T>
bool blas_agrees_with_loops(DType dtype) {
    constexpr Index side = 203;
    std::vector<T> values(side * side);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(i * i % 7);
    std::vector<T> by_blas(values.size());
    std::vector<T> by_loops(values.size());
    const auto matrix = [](const std::vector<T>& elements) {
        return Matrix{reinterpret_cast<const std::byte*>(elements.data()), side, side, side, 1};
    };
    gemm(dtype, matrix(values), matrix(values), matrix(by_blas), true);

    // A few rows are enough, and keep start-up quick.
    Matrix sample = matrix(values);
    Matrix expected = matrix(by_loops);
    constexpr Index every = 25;
    sample.rows = expected.rows = ceil_div(side, every);
    sample.row_stride = expected.row_stride = side * every;
    gemm_by_loops<T>(sample, matrix(values), expected, true);
    for (Index i = 0; i < side * side; i += side * every) {
        if (!std::equal(&by_loops[i], &by_loops[i] + side, &by_blas[i])) return false;
    }
    return true;
}

}  // namespace

bool Matrix::is_row_major() const {
    constexpr Index largest_stride = 1 << 30;
    return (columns == 1 || column_stride == 1) &&
           (rows == 1 || (row_stride >= columns && row_stride <= largest_stride));
}

void gemm(DType dtype, const Matrix& a, const Matrix& b, const Matrix& out, bool overwrite) {
    if (suits_dot_products(dtype, a, b)) {
        return a.rows >= b.columns
                   ? dot_products(dtype, a, b.transposed(), out, overwrite)
                   : dot_products(dtype, b.transposed(), a, out.transposed(), overwrite);
    }
    switch (dtype) {
        case DType::float32:
            return gemm_by_blas<float, cblas_sgemm, cblas_sgemv>(a, b, out, overwrite);
        case DType::float64:
            return gemm_by_blas<double, cblas_dgemm, cblas_dgemv>(a, b, out, overwrite);
        case DType::complex64:
            return gemm_by_blas<Complex64, cblas_cgemm, cblas_cgemv>(a, b, out, overwrite);
        case DType::complex128:
            return gemm_by_blas<Complex128, cblas_zgemm, cblas_zgemv>(a, b, out, overwrite);
        case DType::boolean: return gemm_by_loops<bool>(a, b, out, overwrite);
        default: break;
    }
    // Signed and unsigned integers wrap to the same bits.
    ensure(is_integer(dtype), "half types are multiplied as float32");
    switch (item_size(dtype)) {
        case 1: return gemm_by_loops<std::uint8_t>(a, b, out, overwrite);
        case 2: return gemm_by_loops<std::uint16_t>(a, b, out, overwrite);
        case 4: return gemm_by_loops<std::uint32_t>(a, b, out, overwrite);
        default: return gemm_by_loops<std::uint64_t>(a, b, out, overwrite);
    }
}

void check_blas() {
    if (openblas_get_parallel() == 0) {
        fail(ErrorCode::internal,
             "this OpenBLAS is the serial build, which gives wrong results from several threads; "
             "install the pthread build (libopenblas0-pthread)");
    }
    openblas_set_num_threads(1);
    if (!blas_agrees_with_loops<float>(DType::float32) ||
        !blas_agrees_with_loops<double>(DType::float64)) {
        fail(ErrorCode::internal,
             "OpenBLAS multiplies wrongly with its {} kernels on this processor; upgrade it, or "
             "set OPENBLAS_CORETYPE=Haswell",
             static_cast<const char*>(openblas_get_corename()));
    }
}

}  // namespace eindb

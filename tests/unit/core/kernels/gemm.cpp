#include "core/kernels/gemm.h"

#include <cmath>
#include <limits>
#include <vector>

#include "tests/unit/core/kernels/targets.h"

namespace eindb {
namespace {

/// Small whole numbers, so that sums are exact, in rows with a NaN after each.
template <class T>
struct GappedRows {
    std::vector<T> elements;
    Matrix matrix;

    GappedRows(Index rows, Index columns) {
        for (Index i = 0; i < rows * (columns + 1); ++i) {
            const bool is_gap = i % (columns + 1) == columns;
            elements.push_back(is_gap ? std::numeric_limits<T>::quiet_NaN()
                                      : (i * i + rows) % 7 - 3);
        }
        matrix = {reinterpret_cast<std::byte*>(elements.data()), rows, columns, columns + 1, 1};
    }

    T& at(Index row, Index column) { return elements[row * matrix.row_stride + column]; }
};

template <class T>
void check_thin_product(DType dtype, Index rows, Index length, Index columns, bool overwrite) {
    GappedRows<T> a(rows, length);
    GappedRows<T> b(columns, length);
    GappedRows<T> out(rows, columns);
    GappedRows<T> expected(rows, columns);
    // It falls where the first two vectors may overlap, and must count once.
    a.at(0, 3) = std::numeric_limits<T>::infinity();
    for (Index j = 0; j < columns; ++j) b.at(j, 3) = 1;

    gemm(dtype, a.matrix, b.matrix.transposed(), out.matrix, overwrite);
    for (Index i = 0; i < rows; ++i) {
        for (Index j = 0; j < columns; ++j) {
            T sum = overwrite ? 0 : expected.at(i, j);
            for (Index k = 0; k < length; ++k) sum += a.at(i, k) * b.at(j, k);
            if (out.at(i, j) != sum) FAIL(rows << " by " << length << " by " << columns);
        }
        CHECK(std::isnan(out.at(i, columns)));
    }
}

TEST_CASE("thin products are exact at the edges of their tiles and vectors, on each target") {
    test::on_each_target([] {
        for (const Index few : {2, 5, 16}) {
            for (const Index length : {64, 65, 79}) {
                check_thin_product<float>(DType::float32, few, length, 19, few == 5);
                check_thin_product<float>(DType::float32, 24, length, few, few != 5);
                check_thin_product<double>(DType::float64, few, length, 17, few != 5);
            }
        }
    });
}

}  // namespace
}  // namespace eindb

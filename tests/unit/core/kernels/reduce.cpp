// The reducers on each target, over tiles with every kind of stride, against plain loops.

#include "core/exec/dense/reduce.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "core/tensor/traverse.h"
#include "tests/unit/core/kernels/targets.h"

namespace eindb {
namespace {

/// Small whole numbers, so that sums are exact and ties are many.
Array whole_numbers(DType dtype, const Shape& shape) {
    const Array array = Array::allocate(dtype, shape);
    std::mt19937 random(3);
    for (Index i = 0; i < array.size(); ++i) {
        const Scalar value = Scalar::integer(static_cast<Index>(random() % 100)).cast(dtype);
        std::copy_n(value.bytes(), item_size(dtype), array.mutable_data() + i * item_size(dtype));
    }
    return array;
}

std::vector<double> as_doubles(const Array& array) {
    const Array flat = array.reshaped({array.size()});
    std::vector<double> values(flat.size());
    for (Index i = 0; i < flat.size(); ++i) {
        values[i] = Scalar::load(flat.dtype(), flat.data() + i * item_size(flat.dtype())).real();
    }
    return values;
}

double plain_statistic(std::string_view statistic, const double* begin, const double* end) {
    const double sum = std::accumulate(begin, end, 0.0);
    if (statistic == "min") return *std::min_element(begin, end);
    if (statistic == "argmax") return static_cast<double>(std::max_element(begin, end) - begin);
    if (statistic == "sum") return sum;
    return std::inner_product(begin, end, begin, 0.0) -
           sum * sum / static_cast<double>(end - begin);
}

DType statistic_dtype(std::string_view statistic, DType dtype) {
    const bool widens = statistic == "sum" && is_integer(dtype);
    return widens || statistic == "argmax" ? DType::int64 : dtype;
}

void check_reductions(const Array& x, const Axes& axes) {
    Axes order = without_axes(all_axes(x.rank()), axes);
    order.insert(order.end(), axes.begin(), axes.end());
    const std::vector<double> rows = as_doubles(x.transposed(order));
    const Index results = element_count(without_axes(x.shape(), axes));
    const Index depth = x.size() / results;

    for (const std::string_view statistic : {"sum", "min", "argmax", "variance"}) {
        if (statistic == "variance" && !is_float(x.dtype())) continue;
        const double tolerance = statistic == "variance" ? 1e-6 : 0;
        test::on_each_target([&] {
            const auto got = as_doubles(read_all(*dense::reduce(
                array_tensor(x), axes,
                {&find_reducer(statistic, x.dtype()), statistic_dtype(statistic, x.dtype())})));
            Index wrong = 0;
            for (Index i = 0; i < results; ++i) {
                const double* row = rows.data() + i * depth;
                const double expected = plain_statistic(statistic, row, row + depth);
                wrong += std::abs(got[i] - expected) <= tolerance * (expected + 1) ? 0 : 1;
            }
            INFO(statistic << " of " << to_string(x.dtype()) << to_string(x.shape())
                           << " with strides " << to_string(x.strides()) << " over "
                           << to_string(Shape(axes.begin(), axes.end())));
            CHECK(wrong == 0);
        });
    }
}

void check_all_axes(const Array& x) {
    for (std::size_t set = 0; set < std::size_t{1} << x.rank(); ++set) {
        Axes axes;
        for (std::size_t axis = 0; axis < x.rank(); ++axis) {
            if ((set >> axis) % 2 == 1) axes.push_back(axis);
        }
        check_reductions(x, axes);
    }
}

TEST_CASE("reducers agree with plain loops at every width and depth") {
    for (const DType dtype : {DType::int8, DType::float32, DType::float64}) {
        for (const Shape& shape : {Shape{17001, 1}, {2311, 3}, {3, 2311}, {67, 47}, {131, 49}}) {
            const Array x = whole_numbers(dtype, shape);
            check_reductions(x, {0});
            check_reductions(x, {1});
        }
    }
}

TEST_CASE("reducers take transposed, sliced, reversed and broadcast tiles") {
    const Array x = whole_numbers(DType::float32, {3, 13, 21});
    check_all_axes(x);
    check_all_axes(x.transposed({2, 0, 1}));
    check_all_axes(x.transposed({1, 0, 2}));
    check_all_axes(x.slice({{0, 3}, {1, 11}, {2, 17}}));
    check_all_axes(x.slice({{0, 2, 2}, {0, 13}, {1, 10, 2}}));
    check_all_axes(x.slice({{0, 3}, {0, 1}, {0, 21}}).broadcast_to({3, 9, 21}));
    check_all_axes(x.slice({{0, 3}, {0, 13}, {0, 1}}).broadcast_to({3, 13, 11}));
    const Array backwards(x.dtype(), {13, 21}, {-84, 4}, x.data() + 12 * 84, x.owner());
    check_all_axes(backwards);
}

}  // namespace
}  // namespace eindb

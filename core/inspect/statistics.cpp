#include "core/inspect/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "core/inspect/batches.h"
#include "core/inspect/moments.h"
#include "core/kernels/kernel.h"
#include "core/plan/plan.h"

namespace eindb {
namespace {

/// Few enough for sums about the first value to stay accurate, and to be read again from cache.
constexpr std::size_t chunk_length = 4096;

bool is_less(const Scalar& a, const Scalar& b) {
    if (a.dtype() == DType::int64) return a.to_int64() < b.to_int64();
    if (a.dtype() == DType::uint64) return a.to_uint64() < b.to_uint64();
    return a.real() < b.real();
}

/// Copies the finite values to `finite`, and counts the others.
template <class T>
std::span<const T> keep_finite(std::span<const T> values, T* finite, Statistics& found) {
    std::size_t kept = 0;
    for (const T value : values) {
        finite[kept] = value;
        kept += std::isfinite(value) ? 1 : 0;
        found.nan += std::isnan(value) ? 1 : 0;
        found.positive_infinities += value == INFINITY ? 1 : 0;
        found.negative_infinities += value == -INFINITY ? 1 : 0;
    }
    return {finite, kept};
}

template <class T>
Statistics chunk_statistics(std::span<const T> values) {
    Statistics found;
    ShiftedSums sums = shifted_sums(values.data(), values.size());
    std::array<T, chunk_length> finite;
    if (!std::isfinite(sums.sum)) {
        values = keep_finite(values, finite.data(), found);
        if (values.empty()) return found;
        sums = shifted_sums(values.data(), values.size());
    }
    long double sum = sums.sum;
    long double squares = sums.squares;
    const bool squares_underflow = sums.min < sums.max && sums.squares < 1e-280;
    if (!std::isfinite(sums.squares) || squares_underflow) {
        sum = squares = 0;
        for (const T value : values) {
            const long double offset = static_cast<long double>(value) - values[0];
            sum += offset;
            squares += offset * offset;
        }
    }
    found.count = values.size();
    found.mean = values[0] + sum / found.count;
    found.squared_deviations = std::max(squares - sum * sum / found.count, 0.0L);
    found.min = Scalar::floating(sums.min);
    found.max = Scalar::floating(sums.max);
    found.zeros = sums.zeros;
    return found;
}

/// `T` is float or double, and the values are cast to it if they have another dtype.
template <class T>
Statistics batch_statistics(const Array& values, DType as) {
    const Kernel cast = values.dtype() == as ? nullptr : cast_kernel(values.dtype(), as);
    std::array<T, chunk_length> converted;
    Statistics found;
    for (std::size_t first = 0, size = values.size(); first < size; first += chunk_length) {
        const std::size_t count = std::min(chunk_length, size - first);
        const void* chunk = values.data() + first * item_size(values.dtype());
        if (cast != nullptr) cast(&chunk, converted.data(), count);
        found.add(chunk_statistics<T>(
            {cast != nullptr ? converted.data() : static_cast<const T*>(chunk), count}));
    }
    return found;
}

/// A double cannot tell large integers apart.
template <class T>
void find_exact_range(const Array& values, Statistics& found) {
    T least = values.data<T>()[0];
    T most = least;
    for (const T value : std::span(values.data<T>(), values.size())) {
        least = std::min(least, value);
        most = std::max(most, value);
    }
    found.min = Scalar::load(values.dtype(), &least);
    found.max = Scalar::load(values.dtype(), &most);
}

Statistics array_statistics(const Array& values) {
    const DType dtype = values.dtype();
    Statistics found = dtype == DType::float32 || item_size(dtype) <= 2
                           ? batch_statistics<float>(values, DType::float32)
                           : batch_statistics<double>(values, DType::float64);
    found.listed = values.size();
    if (!found.min) return found;
    const bool is_rounded = std::max(-found.min->real(), found.max->real()) >= 0x1p53;
    if (is_rounded && dtype == DType::int64) {
        find_exact_range<std::int64_t>(values, found);
    } else if (is_rounded && dtype == DType::uint64) {
        find_exact_range<std::uint64_t>(values, found);
    } else {
        found.min = found.min->cast(dtype);
        found.max = found.max->cast(dtype);
    }
    return found;
}

}  // namespace

double Statistics::standard_deviation(int ddof) const {
    return static_cast<double>(std::sqrt(squared_deviations / (count - ddof)));
}

void Statistics::add(const Statistics& other) {
    zeros += other.zeros;
    nan += other.nan;
    positive_infinities += other.positive_infinities;
    negative_infinities += other.negative_infinities;
    listed += other.listed;
    if (other.count == 0) return;

    const long double total = count + other.count;
    const long double gap = other.mean - mean;
    squared_deviations += other.squared_deviations + gap * gap * (count / total) * other.count;
    // Moving from the larger part keeps a few entries from vanishing among many unfilled cells.
    mean = count >= other.count ? mean + gap * (other.count / total)
                                : other.mean - gap * (count / total);
    count = total;
    if (!min || is_less(*other.min, *min)) min = other.min;
    if (!max || is_less(*max, *other.max)) max = other.max;
}

Statistics statistics_of(const Expr& x) {
    const TensorPtr tensor = plan(real_values(x));
    std::vector<Statistics> runs(64);
    for_each_batch(tensor, std::ssize(runs), [&](Index run, const Array& values) {
        runs[run].add(array_statistics(values));
    });

    Statistics all;
    for (const Statistics& run : runs) all.add(run);
    const long double unfilled = cell_count<long double>(x.shape()) - all.listed;
    const Scalar zero = Scalar::zero(tensor->dtype());
    all.add({.count = unfilled, .min = zero, .max = zero, .zeros = unfilled});
    return all;
}

}  // namespace eindb

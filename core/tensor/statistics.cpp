#include "core/tensor/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <span>

#include "core/kernels/kernel.h"
#include "core/kernels/moments.h"
#include "core/kernels/reduce/reducer.h"

namespace eindb {
namespace {

/// Few enough for sums about one value to stay accurate, and to be read again from cache.
constexpr Index chunk_length = 4096;

bool is_less(const Scalar& a, const Scalar& b) {
    if (a.dtype() == DType::int64) return a.to_int64() < b.to_int64();
    if (a.dtype() == DType::uint64) return a.to_uint64() < b.to_uint64();
    return a.real() < b.real();
}

/// A reduction's kernel on consecutive elements.
Scalar reduce_run(std::string_view name, DType dtype, const void* elements, Index count,
                  DType result) {
    const Reducer& reducer = find_reducer(name, dtype);
    alignas(16) std::array<std::byte, 2 * max_item_size> state{};
    alignas(8) std::array<std::byte, max_item_size> out{};
    reducer.start(state.data(), 1);
    reducer.add({.data = elements, .depth = count}, state.data());
    reducer.finish(state.data(), 1, out.data(), 1);
    return Scalar::load(result, out.data());
}

double sum_floats(DType dtype, const void* elements, Index count) {
    const std::string_view name = dtype == DType::float32 ? "unrounded sum" : "sum";
    return reduce_run(name, dtype, elements, count, DType::float64).real();
}

/// Of values that are all finite, given their sums about the first.
template <class T>
void describe_finite(std::span<const T> values, ShiftedSums sums, Statistics& found) {
    found.count = values.size();
    found.centre = values[0];
    found.min = Scalar::floating(sums.min);
    found.max = Scalar::floating(sums.max);
    found.zeros = sums.zeros;

    // Doubles have no digits to spare, should the first value lie far from the mean.
    const double distance = sums.sum / static_cast<double>(values.size());
    if (std::is_same_v<T, double> && std::isfinite(sums.squares) &&
        sums.sum * distance > 0.75 * sums.squares) {
        found.centre += distance;
        sums = shifted_sums(values.data(), values.size(), found.centre);
    }
    long double sum = sums.sum;
    long double squares = sums.squares;
    const bool squares_underflow = sums.min < sums.max && sums.squares < 1e-280;
    if (!std::isfinite(sums.squares) || squares_underflow) {
        sum = squares = 0;
        for (const T value : values) {
            const long double offset = static_cast<long double>(value) - found.centre;
            sum += offset;
            squares += offset * offset;
        }
    }
    found.offset = sum / found.count;
    found.squared_deviations = std::max(squares - sum * found.offset, 0.0L);
}

template <std::floating_point T>
Statistics chunk_statistics(std::span<const T> values) {
    Statistics found;
    const ShiftedSums sums = shifted_sums(values.data(), values.size(), values[0]);
    if (std::isfinite(sums.sum)) {
        describe_finite(values, sums, found);
        return found;
    }
    std::array<T, chunk_length> kept;
    const auto [finite, nan] = keep_finite(values.data(), values.size(), kept.data());
    found.nan = static_cast<Index>(nan);
    if (finite + nan < values.size()) {
        found.positive_infinities = std::ranges::count(values, INFINITY);
        found.negative_infinities = std::ranges::count(values, -INFINITY);
    }
    if (finite == 0) return found;
    describe_finite<T>({kept.data(), finite}, shifted_sums(kept.data(), finite, kept[0]), found);
    return found;
}

template <std::integral T>
Statistics chunk_statistics(std::span<const T> values) {
    Statistics found;
    describe_finite(values, shifted_sums(values.data(), values.size(), values[0]), found);
    return found;
}

/// `T` is a type that `shifted_sums` takes, and the values are cast to it if they have another
/// dtype.
template <class T>
Statistics moments(const Array& values, DType as) {
    const Kernel cast = values.dtype() == as ? nullptr : cast_kernel(values.dtype(), as);
    std::array<T, chunk_length> converted;
    Statistics found;
    for (Index first = 0, size = values.size(); first < size; first += chunk_length) {
        const auto count = static_cast<std::size_t>(std::min(chunk_length, size - first));
        const void* chunk = values.data() + first * item_size(values.dtype());
        if (cast != nullptr) cast(&chunk, converted.data(), count);
        found.add(chunk_statistics<T>(
            {cast != nullptr ? converted.data() : static_cast<const T*>(chunk), count}));
    }
    return found;
}

/// The sum of the finite values, chunk by chunk.
template <class T>
long double sum_finite(const Array& values) {
    std::array<T, chunk_length> kept;
    long double total = 0;
    for (Index first = 0, size = values.size(); first < size; first += chunk_length) {
        const Index count = std::min(chunk_length, size - first);
        const auto finite = keep_finite(values.data<T>() + first, count, kept.data()).finite;
        total += sum_floats(values.dtype(), kept.data(), static_cast<Index>(finite));
    }
    return total;
}

Scalar extreme_of(const Array& values, std::string_view end) {
    return reduce_run(end, values.dtype(), values.data(), values.size(), values.dtype());
}

/// Kernels read whole elements, and take no half types.
Array kernel_form(const Array& values) {
    Array flat = values.reshaped({values.size()});
    if (reinterpret_cast<std::uintptr_t>(flat.data()) % item_size(flat.dtype()) != 0)
        flat = Array::copy_of(flat.dtype(), flat.shape(), flat.data());
    if (!is_half(flat.dtype())) return flat;
    Array wide = Array::allocate(DType::float32, flat.shape());
    const void* operand = flat.data();
    cast_kernel(flat.dtype(), DType::float32)(&operand, wide.mutable_data(), flat.size());
    return wide;
}

/// The sum of all the values, which means something only if it is finite and has not wrapped.
void sum_all(const Array& values, Statistics& found) {
    const DType dtype = values.dtype();
    if (is_float(dtype)) {
        found.total = sum_floats(dtype, values.data(), values.size());
        return;
    }
    const Scalar sum = reduce_run("sum", dtype, values.data(), values.size(), DType::uint64);
    found.wrapped_total = sum.to_uint64();
    found.total = sum.to_int64();
}

/// Mends a total that met a value that is not finite, overflowed or wrapped.
void mend_total(const Array& values, Statistics& found) {
    if (found.non_finite() > 0) {
        found.total = values.dtype() == DType::float32 ? sum_finite<float>(values)
                                                       : sum_finite<double>(values);
    }
    const bool has_wrapped =
        !is_float(values.dtype()) && std::abs(found.mean()) * found.count >= 0x1p62L;
    if (has_wrapped || !std::isfinite(found.total)) found.total = found.mean() * found.count;
}

Statistics all_but_totals(const Array& values) {
    const DType dtype = values.dtype();
    if (dtype == DType::int8) return moments<std::int8_t>(values, dtype);
    if (item_size(dtype) == 1) return moments<std::uint8_t>(values, dtype);
    Statistics found = dtype == DType::float32 || item_size(dtype) == 2
                           ? moments<float>(values, DType::float32)
                           : moments<double>(values, DType::float64);
    // A double cannot tell large integers apart.
    if (is_integer(dtype) && std::max(-found.min->real(), found.max->real()) >= 0x1p53) {
        found.min = extreme_of(values, "min");
        found.max = extreme_of(values, "max");
    }
    return found;
}

/// The one statistic that is wanted, where a quicker kernel is sure to give the same bits.
std::optional<Statistics> by_shortcut(const Array& values, Wanted wanted) {
    Statistics found{.count = static_cast<long double>(values.size())};
    if (wanted == Wanted::totals && values.dtype() != DType::int64 &&
        values.dtype() != DType::uint64) {
        sum_all(values, found);
        if (std::isfinite(found.total)) return found;
    } else if (wanted == Wanted::min || wanted == Wanted::max) {
        found.min = found.max = extreme_of(values, wanted == Wanted::min ? "min" : "max");
        // Which of two zeros wins depends on the kernel.
        if (std::isnormal(found.min->real())) return found;
    }
    return std::nullopt;
}

Statistics by_full_pass(const Array& values, Wanted wanted) {
    Statistics found = all_but_totals(values);
    if (wanted != Wanted::all && wanted != Wanted::totals) return found;
    if (found.non_finite() == 0) sum_all(values, found);
    mend_total(values, found);
    return found;
}

void round_if_in_range(long double& value) {
    if (const auto rounded = static_cast<double>(value); std::isnormal(rounded)) value = rounded;
}

}  // namespace

Statistics Statistics::of_zeros(DType dtype, long double count) {
    const Scalar zero = Scalar::zero(dtype);
    return {.count = count, .min = zero, .max = zero, .zeros = count};
}

double Statistics::standard_deviation(int ddof) const {
    return static_cast<double>(std::sqrt(squared_deviations / (count - ddof)));
}

void Statistics::add(const Statistics& other) {
    zeros += other.zeros;
    nan += other.nan;
    positive_infinities += other.positive_infinities;
    negative_infinities += other.negative_infinities;
    listed += other.listed;
    total += other.total;
    wrapped_total += other.wrapped_total;
    if (other.count == 0) return;

    const long double both = count + other.count;
    const long double gap =
        (static_cast<long double>(other.centre) - centre) + (other.offset - offset);
    squared_deviations += other.squared_deviations + gap * gap * (count / both) * other.count;
    // Moving from the larger part keeps a few entries from vanishing among many unfilled cells.
    if (count >= other.count) {
        offset += gap * (other.count / both);
    } else {
        centre = other.centre;
        offset = other.offset - gap * (count / both);
    }
    count = both;
    if (other.min && (!min || is_less(*other.min, *min))) min = other.min;
    if (other.max && (!max || is_less(*max, *other.max))) max = other.max;
}

Statistics statistics_of(const Array& values, Wanted wanted) {
    const Array flat = kernel_form(values);
    const std::optional<Statistics> quick = by_shortcut(flat, wanted);
    Statistics found = quick ? *quick : by_full_pass(flat, wanted);
    found.listed = flat.size();
    if (found.min) found.min = found.min->cast(values.dtype());
    if (found.max) found.max = found.max->cast(values.dtype());

    const auto mean = static_cast<double>(found.mean());
    found.offset += static_cast<long double>(found.centre) - mean;
    found.centre = mean;
    for (long double* member : {&found.total, &found.offset, &found.squared_deviations})
        round_if_in_range(*member);
    return found;
}

}  // namespace eindb

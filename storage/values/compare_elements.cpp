#include "storage/values/compare_elements.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "core/base/element.h"
#include "core/base/time.h"

namespace eindb::storage {
namespace {

constexpr double no_distance = std::numeric_limits<double>::quiet_NaN();

template <class T>
double as_double(T value) {
    if constexpr (HalfElement<T>) {
        return static_cast<float>(value);
    } else {
        return value;
    }
}

template <class T>
bool same_element(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return a == b;
    } else if constexpr (ComplexElement<T>) {
        return same_element(a.real(), b.real()) && same_element(a.imag(), b.imag());
    } else if constexpr (HalfElement<T>) {
        return a.bits == b.bits || (std::isnan(as_double(a)) && std::isnan(as_double(b)));
    } else {
        return a == b ? std::signbit(a) == std::signbit(b) : std::isnan(a) && std::isnan(b);
    }
}

template <class T>
bool is_finite_element(T value) {
    if constexpr (ComplexElement<T>) {
        return std::isfinite(value.real()) && std::isfinite(value.imag());
    } else {
        return std::isfinite(as_double(value));
    }
}

/// `no_distance` unless both are finite.
template <class T>
double distance_between(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        // Unsigned subtraction is exact, where a double would round two large neighbours together.
        return static_cast<double>(static_cast<std::uint64_t>(std::max(a, b)) -
                                   static_cast<std::uint64_t>(std::min(a, b)));
    } else if (!is_finite_element(a) || !is_finite_element(b)) {
        return no_distance;
    } else if constexpr (ComplexElement<T>) {
        return std::abs(Complex128(a) - Complex128(b));
    } else {
        return std::abs(as_double(a) - as_double(b));
    }
}

double distance_in_time(std::int64_t a, std::int64_t b) {
    return a == not_a_time || b == not_a_time ? no_distance : distance_between(a, b);
}

template <class T>
std::span<const T> elements_in(const Array& array) {
    return {array.data<T>(), static_cast<std::size_t>(array.size())};
}

template <class T, double (*Distance)(T, T)>
ValueDifference measured(std::span<const T> a, std::span<const T> b) {
    ValueDifference found;
    double largest = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (same_element(a[i], b[i])) continue;
        const double distance = Distance(a[i], b[i]);
        ++found.elements;
        found.non_finite += std::isnan(distance) ? 1 : 0;
        largest = distance > largest ? distance : largest;
    }
    if (found.elements > found.non_finite) found.max_abs = largest;
    return found;
}

bool have_same_bytes(const Array& a, const Array& b) {
    return a.data() == b.data() || std::memcmp(a.data(), b.data(), a.size_bytes()) == 0;
}

}  // namespace

std::vector<std::uint8_t> differing_elements(const Array& a, const Array& b) {
    std::vector<std::uint8_t> flags(static_cast<std::size_t>(a.size()));
    if (have_same_bytes(a, b)) return flags;
    const std::span<std::uint8_t> out(flags);
    if (is_string(a.dtype())) {
        const std::size_t width = item_size(a.dtype());
        for (std::size_t i = 0; i < out.size(); ++i)
            out[i] = std::memcmp(a.data() + i * width, b.data() + i * width, width) != 0 ? 1 : 0;
        return flags;
    }
    visit_dtype(count_dtype(a.dtype()), [&]<class T>() {
        std::ranges::transform(elements_in<T>(a), elements_in<T>(b), out.begin(),
                               [](T x, T y) -> std::uint8_t { return same_element(x, y) ? 0 : 1; });
    });
    return flags;
}

ValueDifference compare_elements(const Array& a, const Array& b) {
    if (have_same_bytes(a, b)) return {};
    if (is_string(a.dtype())) return {.elements = std::ranges::count(differing_elements(a, b), 1)};
    if (is_time(a.dtype())) {
        return measured<std::int64_t, distance_in_time>(elements_in<std::int64_t>(a),
                                                        elements_in<std::int64_t>(b));
    }
    return visit_dtype(a.dtype(), [&]<class T>() {
        return measured<T, distance_between<T>>(elements_in<T>(a), elements_in<T>(b));
    });
}

}  // namespace eindb::storage

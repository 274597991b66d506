#include "core/base/number_text.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/base/element.h"

namespace eindb {
namespace {

/// The float whose shortest text is also the shortest that reads back as `half`.
template <HalfElement T>
float shortest_stand_in(T half) {
    // Finding one takes several conversions, and there are few enough halves to remember them all.
    static std::array<std::atomic<float>, 1U << 16U> known;
    const auto exact = static_cast<float>(half);
    if (exact == 0 || !std::isfinite(exact)) return exact;
    if (const float found = known[half.bits].load(std::memory_order_relaxed); found != 0) {
        return found;
    }
    std::array<char, max_number_length> text{};
    double rounded = 0;
    for (int decimals = 0; T(rounded).bits != half.bits; ++decimals) {
        const auto printed = std::to_chars(text.data(), text.data() + text.size(), exact,
                                           std::chars_format::scientific, decimals);
        std::from_chars(text.data(), printed.ptr, rounded);
    }
    known[half.bits].store(static_cast<float>(rounded), std::memory_order_relaxed);
    return static_cast<float>(rounded);
}

/// A whole number that has more places than significant digits: these, and then zeros.
template <class T>
char* print_padded(char* out, T value) {
    std::array<char, max_number_length> text{};
    char* end =
        std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::scientific)
            .ptr;
    char* exponent = std::find(text.data(), end, 'e');
    int power = 0;
    std::from_chars(exponent + 2, end, power);
    char* stop = out + power + (value < 0 ? 2 : 1);
    std::fill(std::remove_copy(text.data(), exponent, out, '.'), stop, '0');
    return stop;
}

template <class T>
char* print_float(char* out, T value) {
    constexpr auto exact_integers = static_cast<T>(1ULL << std::numeric_limits<T>::digits);
    char* limit = out + max_number_length;
    const T size = std::abs(value);
    if (size < exact_integers && (size >= static_cast<T>(1e-4) || size == 0)) [[likely]] {
        out = std::to_chars(out, limit, value, std::chars_format::fixed).ptr;
        if (size != static_cast<T>(static_cast<std::int64_t>(size))) return out;
    } else if (size >= exact_integers && size < static_cast<T>(1e16)) {
        out = print_padded(out, value);
    } else {
        if (!std::isfinite(value)) return nullptr;
        return std::to_chars(out, limit, value, std::chars_format::scientific).ptr;
    }
    return std::copy_n(".0", 2, out);
}

template <class T>
char* print_number(char* out, const std::byte* element) {
    T value;
    std::memcpy(&value, element, sizeof value);
    if constexpr (HalfElement<T>) {
        return print_float(out, shortest_stand_in(value));
    } else if constexpr (std::is_floating_point_v<T>) {
        return print_float(out, value);
    } else {
        return std::to_chars(out, out + max_number_length, +value).ptr;
    }
}

}  // namespace

NumberPrinter number_printer(DType dtype) {
    return visit_dtype(dtype, []<class T>() -> NumberPrinter {
        if constexpr (ComplexElement<T>) {
            return print_number<typename T::value_type>;
        } else {
            return print_number<T>;
        }
    });
}

std::string shortest_scientific(const Scalar& value) {
    std::array<char, max_number_length> text{};
    const auto print = [&](auto number) {
        return std::string(text.data(), std::to_chars(text.data(), text.data() + text.size(),
                                                      number, std::chars_format::scientific)
                                            .ptr);
    };
    switch (value.dtype()) {
        case DType::float16: return print(shortest_stand_in(Float16(value.real())));
        case DType::bfloat16: return print(shortest_stand_in(BFloat16(value.real())));
        case DType::float32: return print(static_cast<float>(value.real()));
        default: return print(value.real());
    }
}

}  // namespace eindb

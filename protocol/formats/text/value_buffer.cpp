#include "protocol/formats/text/value_buffer.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>

#include "core/base/element.h"
#include "protocol/formats/text/scanner.h"

namespace eindb {
namespace {

/// `from_chars` takes no plus sign.
const char* skip_plus(const char* text, const char* end) {
    return end - text > 1 && text[0] == '+' && text[1] != '-' ? text + 1 : text;
}

/// `from_chars` reports overflow and underflow alike.
bool overflows(std::string_view word) {
    return std::abs(std::strtod(std::string(word).c_str(), nullptr)) > 1;
}

bool continues_number(const char* text, const char* end) {
    return text != end && (is_digit(*text) || *text == '.' || *text == 'e' || *text == 'E');
}

}  // namespace

ValueKinds& ValueKinds::operator|=(const ValueKinds& other) {
    boolean |= other.boolean;
    integer |= other.integer;
    negative |= other.negative;
    above_int64 |= other.above_int64;
    real |= other.real;
    return *this;
}

DType ValueKinds::dtype() const {
    if (need_floats()) return DType::float64;
    if (integer) return above_int64 ? DType::uint64 : DType::int64;
    return boolean ? DType::boolean : DType::float64;
}

ValueBuffer::ValueBuffer(std::optional<DType> dtype, std::size_t expected_count)
    : infers_(!dtype),
      dtype_(dtype.value_or(DType::int64)),
      component_(real_dtype(dtype_)),
      width_(item_size(component_)),
      buffer_(allocate_buffer((expected_count + 1) * width_)),
      next_(buffer_.get()),
      limit_(next_ + (expected_count + 1) * width_) {}

void ValueBuffer::grow() {
    const std::size_t used = next_ - buffer_.get();
    const Buffer larger = allocate_buffer(2 * used);
    std::memcpy(larger.get(), buffer_.get(), used);
    buffer_ = larger;
    next_ = larger.get() + used;
    limit_ = next_ + used;
}

const char* ValueBuffer::parse(const char* text, const char* end) {
    if (component_ == DType::float64) return parse_float<double>(text, end);
    if (component_ == DType::float32) return parse_float<float>(text, end);
    return parse_other(text, end);
}

bool ValueBuffer::parse_respelled(std::string_view text, const char* origin) {
    try {
        const char* stop = parse(text.data(), end_of(text));
        if (stop != nullptr && stop != end_of(text)) undo();
        return stop == end_of(text);
    } catch (const Misread& fault) {
        throw Misread(origin, fault.code(), fault.what());
    }
}

template <class T>
const char* ValueBuffer::parse_float(const char* text, const char* end) {
    T value = 0;
    const auto quick = fast_float::from_chars(text, end, value);
    if (quick.ec == std::errc() && std::isfinite(value)) [[likely]] {
        push(value);
        return quick.ptr;
    }
    // The standard parser is slower, but tells an overflow from "inf" in all its versions.
    const auto [stop, error] = std::from_chars(skip_plus(text, end), end, value);
    if (error != std::errc()) [[unlikely]] {
        if (error == std::errc::invalid_argument) return nullptr;
        if (overflows({text, stop})) refuse({text, stop});
        value = *text == '-' ? -T{0} : T{0};
    }
    push(value);
    return stop;
}

const char* ValueBuffer::parse_other(const char* text, const char* end) {
    const char* start = skip_plus(text, end);
    if (!is_half(dtype_)) {
        const bool negative = start != end && *start == '-';
        const char* digits = negative ? start + 1 : start;
        std::uint64_t magnitude = 0;
        const auto [stop, error] = std::from_chars(digits, end, magnitude);
        if (error == std::errc() && !continues_number(stop, end)) {
            add_integer(negative && magnitude != 0, magnitude, {text, stop});
            return stop;
        }
    }
    double value = *text == '-' ? -0.0 : 0.0;
    const auto [stop, error] = std::from_chars(start, end, value);
    if (error == std::errc::invalid_argument) return nullptr;
    const std::string_view word(text, stop);
    if (error != std::errc() && (overflows(word) || !(infers_ || is_half(dtype_)))) refuse(word);
    add(value, word);
    return stop;
}

void ValueBuffer::add(double value, std::string_view word) {
    if (infers_) widen();
    const auto push_half = [&](auto half) {
        if (std::isfinite(value) && std::isinf(static_cast<float>(half))) refuse(word);
        push(half);
    };
    switch (component_) {
        case DType::float64: return push(value);
        case DType::float32: return push(static_cast<float>(value));
        case DType::float16: return push_half(Float16(value));
        case DType::bfloat16: return push_half(BFloat16(value));
        default: return add_whole(value, word);
    }
}

void ValueBuffer::add(bool value) {
    kinds_.boolean = true;
    if (is_inexact(dtype_)) return add(value ? 1.0 : 0.0, {});
    const ValueKinds before = kinds_;
    add_integer(false, value ? 1 : 0, {});
    kinds_ = before;
}

void ValueBuffer::add_whole(double value, std::string_view word) {
    // A double has lost the last digits of a large integer, so they are read again.
    const long double exact = std::abs(value) < 0x1p53 || !std::isfinite(value)
                                  ? value
                                  : std::strtold(std::string(word).c_str(), nullptr);
    if (exact != std::trunc(exact) || std::abs(exact) >= 0x1p64L) refuse(word);
    add_integer(exact < 0, static_cast<std::uint64_t>(std::abs(exact)), word);
}

void ValueBuffer::add_integer(bool negative, std::uint64_t magnitude, std::string_view word) {
    constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63U;
    if (infers_) {
        const bool fits = negative ? magnitude <= sign_bit && !kinds_.above_int64
                                   : magnitude < sign_bit || !kinds_.negative;
        if (!fits) return add((negative ? -1.0 : 1.0) * static_cast<double>(magnitude), word);
        kinds_.integer = true;
        kinds_.negative |= negative;
        kinds_.above_int64 |= !negative && magnitude >= sign_bit;
    } else {
        const std::uint64_t all_ones = UINT64_MAX >> (64 - 8 * width_);
        const std::uint64_t largest = dtype_ == DType::boolean ? 1
                                      : is_signed(dtype_)      ? all_ones / 2
                                                               : all_ones;
        if (negative ? !is_signed(dtype_) || magnitude - 1 > largest : magnitude > largest) {
            refuse(word);
        }
    }
    const std::uint64_t bits = negative ? 0 - magnitude : magnitude;
    switch (width_) {
        case 1: return push(static_cast<std::uint8_t>(bits));
        case 2: return push(static_cast<std::uint16_t>(bits));
        case 4: return push(static_cast<std::uint32_t>(bits));
        default: return push(bits);
    }
}

void ValueBuffer::widen() {
    if (kinds_.real) return;
    for (std::byte* element = buffer_.get(); element != next_; element += width_) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, element, sizeof bits);
        const double value = kinds_.above_int64
                                 ? static_cast<double>(bits)
                                 : static_cast<double>(static_cast<std::int64_t>(bits));
        std::memcpy(element, &value, sizeof value);
    }
    kinds_.real = true;
    dtype_ = component_ = DType::float64;
}

void ValueBuffer::refuse(std::string_view word) const {
    misread(word.data(), ErrorCode::type_error, "the value {} does not fit {}", excerpt(word),
            to_string(infers_ ? DType::float64 : dtype_));
}

Array ValueBuffer::elements() const {
    return Array::over(dtype_, {static_cast<Index>(count() * width_ / item_size(dtype_))}, buffer_);
}

Entries to_entries(const std::vector<Index>& coordinates, std::size_t rank, const Array& values) {
    const Index count = values.size();
    Entries entries{Array::allocate(DType::int64, {static_cast<Index>(rank), count}), values};
    for (std::size_t axis = 0; axis < rank; ++axis) {
        Index* out = entries.mutable_axis(axis);
        for (Index i = 0; i < count; ++i) out[i] = coordinates[i * rank + axis];
    }
    return entries;
}

}  // namespace eindb

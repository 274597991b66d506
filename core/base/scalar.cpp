#include "core/base/scalar.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "core/base/cast_element.h"
#include "core/base/error.h"
#include "core/base/number_text.h"
#include "core/base/strings.h"
#include "core/base/time.h"

namespace eindb {
namespace {

template <class T>
T component(const Scalar& scalar, std::size_t position = 0) {
    T value;
    std::memcpy(&value, scalar.bytes() + position * sizeof(T), sizeof(T));
    return value;
}

Scalar cast_time_or_string(const Scalar& value, DType to) {
    const DType from = value.dtype();
    if (is_string(from) && is_string(to)) {
        std::array<std::byte, max_string_bytes> element{};
        put_string(element.data(), to, value.text());
        return Scalar::load(to, element.data());
    }
    if (is_string(from) && to == DType::boolean) return Scalar::boolean(!value.text().empty());
    if (is_integral(from) && is_time(to)) return Scalar::time(to, value.to_int64());
    if (is_time(from)) {
        const auto count = component<std::int64_t>(value);
        if (is_integral(to)) return Scalar::integer(count).cast(to);
        if (is_time(to)) return Scalar::time(to, convert_time(count, from, to));
    }
    fail(ErrorCode::type_error, "expected {}, but got {}", to_string(to), to_string(from));
}

std::string real_text(const Scalar& value) {
    std::array<char, max_number_length> text{};
    if (char* end = number_printer(value.dtype())(text.data(), value.bytes()))
        return {text.data(), end};
    return std::isnan(value.real()) ? "nan" : value.real() > 0 ? "inf" : "-inf";
}

std::string complex_text(const Scalar& value) {
    const auto part = [&](double number) {
        const std::string text =
            real_text(Scalar::floating(number).cast(real_dtype(value.dtype())));
        return text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0));
    };
    const std::string real = part(value.real());
    const std::string imaginary = part(value.imag());
    if (real == "0") return imaginary + 'j';
    return fmt::format("({}{}{}j)", real, imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace

Scalar Scalar::boolean(bool value) { return load(DType::boolean, &value); }
Scalar Scalar::integer(std::int64_t value) { return load(DType::int64, &value); }
Scalar Scalar::unsigned_integer(std::uint64_t value) { return load(DType::uint64, &value); }
Scalar Scalar::floating(double value) { return load(DType::float64, &value); }

Scalar Scalar::complex(double real, double imag) {
    const std::array parts{real, imag};
    return load(DType::complex128, parts.data());
}

Scalar Scalar::time(DType dtype, std::int64_t count) { return load(dtype, &count); }

Scalar Scalar::string(std::string_view text) {
    const DType dtype = string_dtype(text.size());
    std::array<std::byte, max_string_bytes> element{};
    put_string(element.data(), dtype, text);
    return load(dtype, element.data());
}

Scalar Scalar::zero(DType dtype) {
    static constexpr std::array<std::byte, max_string_bytes> zeros{};
    return load(dtype, zeros.data());
}

Scalar Scalar::load(DType dtype, const void* element) {
    const std::size_t size = item_size(dtype);
    Scalar scalar;
    scalar.dtype_ = dtype;
    std::byte* bytes = scalar.bytes_.data();
    if (size > max_item_size) [[unlikely]] {
        const auto wide = std::make_shared<std::vector<std::byte>>(size);
        bytes = wide->data();
        scalar.wide_ = {wide, bytes};
    }
    std::memcpy(bytes, element, size);
    return scalar;
}

Scalar Scalar::cast(DType dtype) const {
    if (dtype == dtype_) return *this;
    if (!is_numeric(dtype) || !is_numeric(dtype_)) return cast_time_or_string(*this, dtype);
    return visit_dtype(dtype_, [&]<class From>() {
        return visit_dtype(dtype, [&]<class To>() {
            const To value = cast_element<To>(component<From>(*this));
            return load(dtype, &value);
        });
    });
}

bool Scalar::to_bool() const { return component<bool>(cast(DType::boolean)); }
std::int64_t Scalar::to_int64() const { return component<std::int64_t>(cast(DType::int64)); }
std::uint64_t Scalar::to_uint64() const { return component<std::uint64_t>(cast(DType::uint64)); }
double Scalar::real() const { return component<double>(cast(DType::float64)); }
double Scalar::imag() const {
    return is_complex(dtype_) ? component<double>(cast(DType::complex128), 1) : 0.0;
}

std::string_view Scalar::text() const {
    ensure(is_string(dtype_), "only a string has text");
    return string_at(bytes(), dtype_);
}

std::string to_string(const Scalar& scalar) {
    const DType dtype = scalar.dtype();
    if (is_string(dtype)) return std::string(scalar.text());
    if (is_time(dtype)) return format_time(scalar.to_int64(), dtype);
    if (dtype == DType::boolean) return scalar.to_bool() ? "True" : "False";
    return is_complex(dtype) ? complex_text(scalar) : real_text(scalar);
}

}  // namespace eindb

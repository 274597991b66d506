#include "core/base/scalar.h"

#include <fmt/core.h>

#include <cstring>

#include "core/base/cast_element.h"

namespace eindb {
namespace {

template <class T>
T component(const Scalar& scalar, std::size_t position = 0) {
    T value;
    std::memcpy(&value, scalar.bytes() + position * sizeof(T), sizeof(T));
    return value;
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

Scalar Scalar::zero(DType dtype) {
    Scalar scalar;
    scalar.dtype_ = dtype;
    return scalar;
}

Scalar Scalar::load(DType dtype, const void* element) {
    Scalar scalar = zero(dtype);
    std::memcpy(scalar.bytes_.data(), element, item_size(dtype));
    return scalar;
}

Scalar Scalar::cast(DType dtype) const {
    if (dtype == dtype_) return *this;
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

std::string to_string(const Scalar& scalar) {
    const DType dtype = scalar.dtype();
    if (dtype == DType::boolean) return scalar.to_bool() ? "True" : "False";
    if (is_signed(dtype)) return std::to_string(scalar.to_int64());
    if (is_unsigned(dtype)) return std::to_string(scalar.to_uint64());
    if (is_complex(dtype)) return fmt::format("({}{:+}j)", scalar.real(), scalar.imag());

    const std::string text = dtype == DType::float64
                                 ? fmt::format("{}", scalar.real())
                                 : fmt::format("{}", static_cast<float>(scalar.real()));
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

}  // namespace eindb

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/base/dtype.h"

namespace eindb {

/// One element of any dtype.
class Scalar {
public:
    static Scalar boolean(bool value);
    static Scalar integer(std::int64_t value);
    static Scalar unsigned_integer(std::uint64_t value);
    static Scalar floating(double value);
    static Scalar complex(double real, double imag);
    static Scalar zero(DType dtype);
    static Scalar load(DType dtype, const void* element);

    DType dtype() const { return dtype_; }
    const std::byte* bytes() const { return bytes_.data(); }

    /// As NumPy's `astype`: truncates and wraps.
    Scalar cast(DType dtype) const;

    /// These convert as `cast` does.
    bool to_bool() const;
    std::int64_t to_int64() const;
    std::uint64_t to_uint64() const;
    double real() const;
    double imag() const;

private:
    Scalar() = default;

    alignas(8) std::array<std::byte, max_item_size> bytes_{};
    DType dtype_ = DType::boolean;
};

/// For messages, in Python's spelling: "True", "300", "1.5", "(1+2j)".
std::string to_string(const Scalar& scalar);

}  // namespace eindb

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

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
    /// A count of the unit of `dtype`, which is a datetime or a timedelta.
    static Scalar time(DType dtype, std::int64_t count);
    /// In the narrowest dtype that holds it.
    static Scalar string(std::string_view text);
    /// All bytes zero, which is also the start of 1970 and the empty string.
    static Scalar zero(DType dtype);
    static Scalar load(DType dtype, const void* element);

    DType dtype() const { return dtype_; }
    const std::byte* bytes() const { return wide_ ? wide_.get() : bytes_.data(); }

    /// As NumPy's `astype`: truncates and wraps. A time converts only to another of its kind, and
    /// to and from its count, and a string only to another width; all convert to bool.
    Scalar cast(DType dtype) const;

    /// These convert as `cast` does.
    bool to_bool() const;
    std::int64_t to_int64() const;
    std::uint64_t to_uint64() const;
    double real() const;
    double imag() const;

    /// Of a string. It lasts as long as this scalar does.
    std::string_view text() const;

private:
    Scalar() = default;

    alignas(8) std::array<std::byte, max_item_size> bytes_{};
    /// Takes the place of `bytes_` for a string that is wider.
    std::shared_ptr<const std::byte> wide_;
    DType dtype_ = DType::boolean;
};

/// For messages, in Python's spelling: "True", "300", "1.5", "(1+2j)", "2020-01-31", "5 days".
/// A string is given as it is, without quotes.
std::string to_string(const Scalar& scalar);

}  // namespace eindb

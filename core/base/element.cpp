#include "core/base/element.h"

#include <algorithm>

namespace eindb {
namespace {

/// Rounds straight from the double: going through float32 would round twice.
template <int MantissaBits>
std::uint16_t round_to_16_bits(double value) {
    constexpr int bias = (1 << (14 - MantissaBits)) - 1;
    constexpr std::uint64_t infinity = std::uint64_t{2 * bias + 1} << MantissaBits;
    constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52U;

    const auto bits = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t sign = (bits >> 48U) & 0x8000U;
    if (value != value) return sign | infinity | (1U << (MantissaBits - 1));

    const int exponent = static_cast<int>((bits >> 52U) & 0x7FFU) - 1023 + bias;
    const int dropped = 52 - MantissaBits + std::max(1 - exponent, 0);
    if (dropped > 53) return sign;

    const std::uint64_t significand = (bits & (hidden_bit - 1)) | hidden_bit;
    const std::uint64_t odd = (significand >> dropped) & 1U;
    const std::uint64_t rounded =
        (significand + (std::uint64_t{1} << (dropped - 1)) - 1 + odd) >> dropped;
    // The hidden bit, and a carry out of the mantissa, both add to the exponent.
    const auto base = static_cast<std::uint64_t>(std::max(exponent - 1, 0)) << MantissaBits;
    return sign | std::min(base + rounded, infinity);
}

}  // namespace

Float16::Float16(double value) : bits(round_to_16_bits<10>(value)) {}

Float16::operator float() const {
    const std::uint32_t magnitude = (bits & 0x7FFFU) << 13U;
    // Scaling moves the exponent to float32's bias, and normalises subnormals on the way.
    const float value = (bits & 0x7C00U) == 0x7C00U ? std::bit_cast<float>(magnitude | 0x7F800000U)
                                                    : std::bit_cast<float>(magnitude) * 0x1p112F;
    return (bits & 0x8000U) != 0 ? -value : value;
}

BFloat16::BFloat16(double value) : bits(round_to_16_bits<7>(value)) {}

}  // namespace eindb

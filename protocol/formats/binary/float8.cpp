#include "protocol/formats/binary/float8.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "protocol/formats/io/input.h"
#include "protocol/formats/io/sinks.h"

namespace eindb {
namespace {

constexpr float float_nan = std::numeric_limits<float>::quiet_NaN();

/// A sign, an exponent and a fraction, with subnormals and as yet no special values.
Float8Values finite_values(unsigned fraction_bits, int bias) {
    Float8Values values{};
    for (unsigned byte = 0; byte < 0x80; ++byte) {
        const int exponent = static_cast<int>(byte >> fraction_bits);
        const unsigned one = 1U << fraction_bits;
        const unsigned significand = byte % one + (exponent > 0 ? one : 0);
        values[byte] = std::ldexp(static_cast<float>(significand),
                                  std::max(exponent, 1) - bias - static_cast<int>(fraction_bits));
        values[byte + 0x80] = -values[byte];
    }
    return values;
}

std::map<std::string_view, Float8Values> all_float8_values() {
    Float8Values e4m3 = finite_values(3, 7);
    e4m3[0x7F] = e4m3[0xFF] = float_nan;

    Float8Values e5m2 = finite_values(2, 15);
    e5m2[0x7C] = std::numeric_limits<float>::infinity();
    e5m2[0xFC] = -e5m2[0x7C];
    for (unsigned byte = 0x7D; byte < 0x80; ++byte) e5m2[byte] = e5m2[byte + 0x80] = float_nan;

    // These two have NaN in place of a negative zero.
    Float8Values e4m3_fnuz = finite_values(3, 8);
    Float8Values e5m2_fnuz = finite_values(2, 16);
    e4m3_fnuz[0x80] = e5m2_fnuz[0x80] = float_nan;

    Float8Values e8m0{};
    for (int byte = 0; byte < 0xFF; ++byte) e8m0[byte] = std::ldexp(1.0F, byte - 127);
    e8m0[0xFF] = float_nan;

    return {{"F8_E4M3", e4m3},
            {"F8_E5M2", e5m2},
            {"F8_E4M3FNUZ", e4m3_fnuz},
            {"F8_E5M2FNUZ", e5m2_fnuz},
            {"F8_E8M0", e8m0}};
}

}  // namespace

const Float8Values* float8_values(std::string_view name) {
    static const auto all = all_float8_values();
    const auto found = all.find(name);
    return found != all.end() ? &found->second : nullptr;
}

Expr read_float8(Input& input, const Float8Values& values, const Shape& shape, Stager& stager) {
    constexpr Index step = 64 << 10;
    DenseSink sink(DType::float32, shape, stager);
    for (Index left = byte_count(DType::float32, shape) / 4; left > 0;) {
        const std::string_view bytes = input.take_exactly(std::min(left, step), "a tensor");
        const Array floats = Array::allocate(DType::float32, {std::ssize(bytes)});
        std::ranges::transform(bytes, floats.mutable_data<float>(),
                               [&](unsigned char byte) { return values[byte]; });
        sink.write(floats);
        left -= std::ssize(bytes);
    }
    return sink.finish();
}

}  // namespace eindb

#include "core/kernels/cast.h"

#include <bit>
#include <limits>
#include <numeric>
#include <vector>

#include "tests/unit/core/kernels/targets.h"

namespace eindb {
namespace {

template <class To, class From>
std::vector<To> cast_all(DType from, DType to, const std::vector<From>& elements) {
    std::vector<To> out(elements.size());
    const void* operand = elements.data();
    cast_kernel(from, to)(&operand, out.data(), out.size());
    return out;
}

/// Every value widens to what the definition of the format says, and every float between two
/// neighbours rounds to the nearer, or from half way to the even one.
void check_half_type(DType dtype, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int infinity = (2 * bias + 1) << fraction_bits;
    const auto value_of = [&](int bits) {
        const int exponent = bits >> fraction_bits;
        const int digits = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
        return std::ldexp(static_cast<double>(digits),
                          std::max(exponent, 1) - bias - fraction_bits);
    };

    std::vector<std::uint16_t> finite(infinity);
    std::iota(finite.begin(), finite.end(), 0);
    std::vector<float> widened;
    std::vector<float> between;
    std::vector<std::uint16_t> rounded;
    for (const int bits : finite) {
        widened.push_back(static_cast<float>(value_of(bits)));
        const auto middle = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
        between.insert(between.end(),
                       {std::nextafter(middle, 0.0F), middle, -std::nextafter(middle, HUGE_VALF)});
        for (const int result : {bits, bits + bits % 2, 0x8000 + bits + 1})
            rounded.push_back(result);
    }
    std::vector<float> special(16, std::bit_cast<float>(0x7f80'0001U));
    special[1] = std::bit_cast<float>(0xffff'ffffU);
    special[2] = -HUGE_VALF;

    test::on_each_target([&] {
        CHECK((cast_all<float>(dtype, DType::float32, finite) == widened));
        CHECK((cast_all<std::uint16_t>(DType::float32, dtype, between) == rounded));
        const auto halves = cast_all<std::uint16_t>(DType::float32, dtype, special);
        const auto back = cast_all<float>(dtype, DType::float32, halves);
        CHECK((std::isnan(back[0]) && std::isnan(back[1]) && back[2] == -HUGE_VALF));
    });
}

TEST_CASE("float16 and bfloat16 widen exactly and round to nearest, on each target") {
    check_half_type(DType::float16, 10);
    check_half_type(DType::bfloat16, 7);
}

TEST_CASE("floats truncate and wrap into integers, on each target") {
    const std::vector<double> some{-1.9, -0.0, 255.9, 256, 300.5, std::nan(""), HUGE_VAL, -1e300};
    const std::vector<std::uint8_t> wrapped{255, 0, 255, 0, 44, 0, 0, 0};
    std::vector<double> many;
    std::vector<std::uint8_t> expected;
    for (int copy = 0; copy < 21; ++copy) {
        many.insert(many.end(), some.begin(), some.end());
        expected.insert(expected.end(), wrapped.begin(), wrapped.end());
    }
    test::on_each_target(
        [&] { CHECK(cast_all<std::uint8_t>(DType::float64, DType::uint8, many) == expected); });
}

template <class From>
std::string conversion_failure(DType from, DType to, From value) {
    const void* operand = &value;
    Complex128 out;
    return test::failure_of([&] { convert_kernel(from, to)(&operand, &out, 1); });
}

TEST_CASE("a conversion refuses just what would not survive") {
    using enum DType;
    const std::string fine = "no error";
    CHECK(conversion_failure(int64, uint8, std::int64_t{255}) == fine);
    CHECK(conversion_failure(int64, uint8, std::int64_t{300}) ==
          "type_error: cannot store 300 as uint8: it is out of range");
    CHECK(conversion_failure(int8, uint64, std::int8_t{-1}) != fine);
    CHECK(conversion_failure(uint64, int64, std::uint64_t{1} << 63U) != fine);
    CHECK(conversion_failure(int32, boolean, 1) == fine);
    CHECK(conversion_failure(int32, boolean, 2) != fine);

    CHECK(conversion_failure(float64, int32, 1.5) ==
          "type_error: cannot store 1.5 as int32: its fraction would be lost");
    CHECK(conversion_failure(float64, int64, -0x1p63) == fine);
    CHECK(conversion_failure(float64, int64, 0x1p63) != fine);
    CHECK(conversion_failure(float64, uint64, 0x1p63) == fine);
    CHECK(conversion_failure(float64, uint64, 0x1p64) != fine);
    CHECK(conversion_failure(float32, uint8, -0.0F) == fine);
    CHECK(conversion_failure(float64, int8, std::nan("")) != fine);

    CHECK(conversion_failure(float64, float32, 1e-300) == fine);
    CHECK(conversion_failure(float64, float32, 1e39) != fine);
    CHECK(conversion_failure(float64, float16, HUGE_VAL) == fine);
    CHECK(conversion_failure(float64, float16, std::nan("")) == fine);
    CHECK(conversion_failure(int32, float16, 65519) == fine);
    CHECK(conversion_failure(int32, float16, 65520) != fine);

    CHECK(conversion_failure(complex128, int8, Complex128{3, 0}) == fine);
    CHECK(conversion_failure(complex128, float64, Complex128{1, 2}) ==
          "type_error: cannot store (1+2j) as float64: its imaginary part would be lost");
    CHECK(conversion_failure(complex128, complex64, Complex128{0, 1e39}) != fine);
}

}  // namespace
}  // namespace eindb

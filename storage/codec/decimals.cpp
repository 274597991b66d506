#include "storage/codec/decimals.h"

#include <array>
#include <cmath>
#include <limits>

#include "storage/codec/residuals.h"
#include "storage/codec/sample.h"

namespace eindb::storage::codec {
namespace {

/// Each is exact in float32 too.
constexpr std::array powers_of_ten{1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10};

template <class F>
std::optional<DecimalFit> fit_sample(const Sample& sample) {
    constexpr F epsilon = std::numeric_limits<F>::epsilon();
    // Larger integers are hardly shorter than the floats, and come close to any of them.
    constexpr F largest = 1 / (8 * epsilon);
    // Files mark missing values with NaN, or with numbers such as 1e20.
    constexpr F missing = 1e15;
    const std::size_t tolerated = sample.count() / 64;
    for (std::size_t digits = 0; digits < powers_of_ten.size(); ++digits) {
        const auto scale = static_cast<F>(powers_of_ten[digits]);
        std::size_t fitting = 0;
        std::size_t misfits = 0;
        bool exact = true;
        for (std::size_t i = 0; i < sample.count() && misfits <= tolerated; ++i) {
            const F x = load<F>(sample.data(), i);
            const F integer = std::rint(x * scale);
            const F error = std::abs(integer / scale - x);
            const bool fits = std::abs(integer) < largest && error <= std::abs(x) * epsilon;
            exact = exact && fits && error == 0;
            fitting += fits && x != 0 ? 1 : 0;
            misfits += !fits && std::abs(x) < missing ? 1 : 0;
        }
        if (misfits <= tolerated && fitting > 16 * misfits) {
            return DecimalFit{static_cast<std::uint8_t>(digits), exact};
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<DecimalFit> fit_decimals(const Words& words) {
    if (!words.floats || words.width < sizeof(float)) return std::nullopt;
    const Sample sample(words.bytes, words.width);
    return words.width == sizeof(float) ? fit_sample<float>(sample) : fit_sample<double>(sample);
}

void write_decimals(Encoder& out, const Words& words, std::uint8_t digits, Effort effort) {
    const WordLoops& loops = word_loops(words.width);
    const Scratch decimals(words.bytes.size());
    loops.to_decimals(words.bytes.data(), decimals.data(), words.count(), powers_of_ten[digits]);
    out.number(digits);
    write_residuals(out, {decimals.bytes(), words.width, false, words.strides}, {}, effort);

    loops.from_decimals(decimals.data(), decimals.data(), words.count(), powers_of_ten[digits]);
    const bool corrected =
        std::memcmp(decimals.data(), words.bytes.data(), words.bytes.size()) != 0;
    out.number<std::uint8_t>(corrected ? 1 : 0);
    if (corrected) write_residuals(out, words, decimals.bytes(), effort);
}

void read_decimals(Decoder& in, std::span<std::byte> words, std::size_t width) {
    const auto digits = in.number<std::uint8_t>();
    expect(width >= sizeof(float) && digits < powers_of_ten.size());
    read_residuals(in, words, width, {});
    const auto corrected = in.number<std::uint8_t>();
    expect(corrected <= 1);
    const Scratch rounded(corrected * words.size());
    word_loops(width).from_decimals(words.data(), corrected == 1 ? rounded.data() : words.data(),
                                    words.size() / width, powers_of_ten[digits]);
    if (corrected == 1) read_residuals(in, words, width, rounded.bytes());
}

}  // namespace eindb::storage::codec

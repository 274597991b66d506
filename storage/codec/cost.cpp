#include "storage/codec/cost.h"

#include <algorithm>
#include <array>
#include <bit>

namespace eindb::storage::codec {
namespace {

/// n log2(n), for each count that a sample can have.
constexpr auto weighted_logs = [] {
    std::array<std::uint32_t, Sample::capacity + 1> table{};
    for (std::uint32_t n = 1; n < table.size(); ++n) {
        // Each squaring of the mantissa gives one more bit of the logarithm.
        std::uint32_t log = std::bit_width(n) - 1;
        std::uint64_t mantissa = std::uint64_t{n} << (30 - log);
        for (std::uint32_t unit = 1; unit < one_bit; unit *= 2) {
            mantissa = mantissa * mantissa >> 30U;
            const auto carry = static_cast<std::uint32_t>(mantissa >> 31U);
            log = 2 * log + carry;
            mantissa >>= carry;
        }
        table[n] = n * log;
    }
    return table;
}();

/// What a symbol that occurs n times takes from the entropy of a sample. A sample looks more
/// orderly than its source, and the discounts make up for that on uniform noise.
constexpr auto savings = [] {
    std::array<std::int32_t, Sample::capacity + 1> table{};
    for (std::size_t n = 1; n < table.size(); ++n) {
        table[n] =
            static_cast<std::int32_t>(weighted_logs[n] - (n == 1 ? 2 * one_bit : one_bit / 2));
    }
    return table;
}();

std::size_t plane_cost(const std::array<std::int16_t, 256>& histogram, std::size_t count) {
    std::int32_t saved = 0;
#pragma GCC unroll 8
    for (const std::int16_t n : histogram) saved += savings[n];
    std::int16_t commonest = 0;
    for (const std::int16_t n : histogram) commonest = std::max(commonest, n);
    const std::size_t entropy = savings[count] - saved;
    if (2 * static_cast<std::size_t>(commonest) <= count) {
        return std::min(entropy, 8 * one_bit * count);
    }
    // A Huffman code spends a whole bit on the commonest value, and matches waste about half.
    return std::min(entropy - choice_cost(commonest, count) + count * one_bit, entropy * 3 / 2);
}

}  // namespace

std::size_t planes_cost(const Sample& sample, Folding folding) {
    const std::size_t count = sample.count();
    const std::size_t width = sample.width();
    if (count == 0) return 0;
    const WordLoops& loops = word_loops(width);
    Sample folded = sample;
    loops.fold(folded.data(), folded.data(), count, folding);
    const std::uint64_t varying = loops.varying_bits(folded.data(), count, folded[0]);
    std::size_t cost = 0;
    for (std::size_t byte = 0; byte < width; ++byte) {
        if ((varying >> (8 * byte) & 0xFFU) == 0) continue;
        std::array<std::int16_t, 256> histogram{};
#pragma GCC unroll 8
        for (std::size_t i = 0; i < count; ++i) {
            ++histogram[load<std::uint8_t>(folded.data(), i * width + byte)];
        }
        cost += plane_cost(histogram, count);
    }
    return cost;
}

std::size_t choice_cost(std::size_t some, std::size_t count) {
    return weighted_logs[count] - weighted_logs[some] - weighted_logs[count - some];
}

}  // namespace eindb::storage::codec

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

std::size_t plane_cost(const std::array<std::uint16_t, 256>& histogram, std::size_t count) {
    std::uint32_t order = 0;
    for (const std::uint16_t n : histogram) order += weighted_logs[n];
    std::uint16_t symbols = 0;
    std::uint16_t singles = 0;
    std::int16_t commonest = 0;
    for (const std::uint16_t n : histogram) {
        symbols += n != 0 ? 1 : 0;
        singles += n == 1 ? 1 : 0;
        commonest = std::max<std::int16_t>(commonest, n);
    }
    // A sample looks more orderly than its source. This makes up for it on uniform noise.
    const std::size_t unseen = (symbols - 1 + 3 * singles) * one_bit / 2;
    const std::size_t entropy = weighted_logs[count] - order + unseen;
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
        std::array<std::uint16_t, 256> histogram{};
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

#include "storage/codec/codec.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "storage/base/coding.h"
#include "storage/codec/residuals.h"
#include "tests/support/catch.h"
#include "tests/unit/core/kernels/targets.h"

namespace eindb::test {
namespace {

using storage::bytes_of;
using storage::Effort;

/// The first byte of a compressed block, from docs/codec.md.
enum Method : std::uint8_t { residuals = 1, difference = 2, dictionary = 3, decimals = 4 };

template <class Make>
std::string block_of(Index count, Make make) {
    std::string raw;
    for (Index i = 0; i < count; ++i) {
        const auto value = make(i);
        raw.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    return raw;
}

std::string words_block(const std::vector<std::uint64_t>& words, std::size_t width) {
    std::string raw;
    for (const std::uint64_t& word : words) raw.append(reinterpret_cast<const char*>(&word), width);
    return raw;
}

/// Decodes to an odd address, with nothing after it, so that the sanitizers see any overrun.
std::optional<std::string> decoded(const std::string& stored, std::size_t size,
                                   const std::string& base = {}) {
    const std::vector<std::byte> exact(bytes_of(stored).begin(), bytes_of(stored).end());
    std::vector<std::byte> room(size + 1, std::byte{0xA5});
    const std::span raw = std::span(room).subspan(1);
    if (!storage::decompress(exact, raw, bytes_of(base))) return std::nullopt;
    return std::string(storage::text_of(raw));
}

/// Checks that every instruction set gives the same bytes, and gets the block back from them.
std::optional<std::string> round_trip(const std::string& raw, DType dtype, const Shape& shape,
                                      Effort effort = Effort::quick, const std::string& base = {}) {
    INFO(to_string(dtype) << to_string(shape) << (effort == Effort::max ? " max" : " quick"));
    const auto compressed = [&] {
        return storage::compress(bytes_of(raw), dtype, shape, effort, bytes_of(base));
    };
    const std::optional<std::string> stored = compressed();
    on_each_target([&] {
        REQUIRE((compressed() == stored));
        if (!stored) return;
        const bool needs_base = storage::is_difference(bytes_of(*stored));
        REQUIRE((decoded(*stored, raw.size(), needs_base ? base : "") == raw));
    });
    if (stored) CHECK(stored->size() < raw.size());
    return stored;
}

/// Zeros, extremes, infinities and NaNs with payloads, of every float that is `width` bytes wide.
std::vector<std::uint64_t> special_words(std::size_t width) {
    const std::uint64_t sign = std::uint64_t{1} << (8 * width - 1);
    std::vector<std::uint64_t> words;
    for (const unsigned exponent_bits : {0, 5, 8, 11}) {
        const std::uint64_t infinity = sign - (sign >> exponent_bits);
        for (const std::uint64_t word : {infinity - 1, infinity, infinity + 1, infinity + 37}) {
            words.insert(words.end(), {word, word ^ sign});
        }
    }
    return words;
}

constexpr int patterns = 9;

/// Kinds of data that lead to different methods and transforms, with special values among them.
std::string patterned_block(int pattern, DType dtype, Index count, std::mt19937_64& random) {
    const std::size_t width = item_size(real_dtype(dtype));
    const std::vector<std::uint64_t> special = special_words(width);
    std::vector<std::uint64_t> words(count * item_size(dtype) / width);
    const std::uint64_t start = random();
    for (std::size_t i = 0; i < words.size(); ++i) {
        const double tenths = static_cast<double>(static_cast<int>(i + random() % 9) - 99) / 10;
        const std::uint64_t decimal =
            width == 8 ? std::bit_cast<std::uint64_t>(tenths)
                       : std::bit_cast<std::uint32_t>(static_cast<float>(tenths));
        const std::array<std::uint64_t, patterns> choices{start,
                                                          random(),
                                                          start + i * i + random() % 4,
                                                          random() % (2U << start % 4),
                                                          (random() % 7 - 3) * 1000,
                                                          special[random() % special.size()],
                                                          decimal,
                                                          (start + i) << (4 * width),
                                                          i / 11 % 3 == 0 || random() % 9 == 0
                                                              ? special[start % special.size()]
                                                              : start + random() % 4096};
        words[i] = choices[pattern];
    }
    if (start % 3 != 0) {
        for (std::size_t i = 0; i <= words.size() / 200; ++i) {
            words[random() % words.size()] = special[random() % special.size()];
        }
    }
    return words_block(words, width);
}

struct Example {
    const char* name;
    Method method;
    DType dtype;
    Shape shape;
    std::string raw;
    /// The information in each element, with an allowance for the coder.
    double most_bits;
    std::string base = {};
};

std::vector<Example> examples(Index rows) {
    const Index count = rows * 64;
    std::mt19937_64 random(1);
    const auto noise = block_of(count, [&](Index) { return static_cast<std::uint32_t>(random()); });
    std::int64_t seconds = 1'700'000'000;
    return {
        {"constant",
         residuals,
         DType::float64,
         {count},
         block_of(count, [](Index) { return M_PI; }),
         0.02},
        {"sparse mask",
         residuals,
         DType::boolean,
         {count},
         block_of(count, [&](Index) { return random() % 16 == 0; }),
         0.45},
        {"sum of a row and a column",
         residuals,
         DType::int32,
         {rows, 64},
         block_of(count,
                  [&](Index i) {
                      return static_cast<std::uint32_t>(i / 64 * (i / 64) * 7919 +
                                                        i % 64 * (i % 64) * 6007);
                  }),
         1},
        {"nanoseconds of whole seconds",
         residuals,
         DType::int64,
         {count},
         block_of(count, [&](Index) { return (seconds += 1 + random() % 15) * 1'000'000'000; }),
         5.5},
        {"noise of which half is NaN",
         residuals,
         DType::float32,
         {count},
         block_of(count,
                  [&](Index) {
                      return random() % 2 == 0 ? NAN
                                               : 1 + static_cast<float>(random() >> 41U) / 0x1p23F;
                  }),
         1 + 23 / 2.0 + 0.3},
        {"sixteen logarithms",
         dictionary,
         DType::float64,
         {count},
         block_of(count, [&](Index) { return std::log(2 + random() % 16); }),
         4.2},
        {"prices",
         decimals,
         DType::float64,
         {count},
         block_of(count, [&](Index) { return static_cast<double>(random() % 65536) / 100; }),
         16.2},
        {"noise near its base",
         difference,
         DType::uint32,
         {count},
         block_of(count,
                  [&](Index i) {
                      return static_cast<std::uint32_t>(
                          storage::codec::load<std::uint32_t>(bytes_of(noise).data(), i) +
                          random() % 16 - 8);
                  }),
         4.2,
         noise},
    };
}

}  // namespace

TEST_CASE("each kind of data gets its method, and takes little more than its information") {
    for (const Example& example : examples(256)) {
        INFO(example.name);
        const auto stored =
            round_trip(example.raw, example.dtype, example.shape, Effort::quick, example.base);
        REQUIRE(stored.has_value());
        CHECK(stored->front() == example.method);
        CHECK(8.0 * stored->size() / element_count(example.shape) <= example.most_bits);
    }
}

TEST_CASE("blocks of any dtype, shape and pattern survive compression") {
    std::mt19937_64 random(2);
    const std::vector<Shape> shapes{{},      {1, 1}, {33}, {513}, {7, 3, 41}, {2, 3, 1, 2, 5, 17},
                                    {301, 5}};
    int compressed = 0;
    for (const DType dtype : all_dtypes) {
        for (int pattern = 0; pattern < patterns; ++pattern) {
            INFO("pattern " << pattern);
            for (const Shape& shape : shapes) {
                const Index count = element_count(shape);
                const std::string raw = patterned_block(pattern, dtype, count, random);
                std::string base = random() % 4 == 0 ? raw : "";
                if (!base.empty()) base[random() % base.size()] ^= 0x55;
                const auto quick = round_trip(raw, dtype, shape, Effort::quick, base);
                compressed += quick ? 1 : 0;
                if (random() % 8 != 0) continue;
                const auto max = round_trip(raw, dtype, shape, Effort::max, base);
                if (quick && base.empty()) CHECK(max.value().size() <= quick->size());
            }
        }
    }
    CHECK(compressed > std::ssize(all_dtypes) * patterns * std::ssize(shapes) / 2);
    CHECK_FALSE(round_trip("", DType::float32, {0, 3}).has_value());
}

TEST_CASE("every pattern of 8 and 16 bits survives compression") {
    for (const DType dtype : all_dtypes) {
        if (item_size(dtype) > 2) continue;
        std::vector<std::uint64_t> words(std::size_t{1} << 16U);
        std::iota(words.begin(), words.end(), 0);
        CHECK(round_trip(words_block(words, item_size(dtype)), dtype, {256, 256}).has_value());
    }
}

TEST_CASE("any transform gives back any words") {
    namespace codec = storage::codec;
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 400; ++trial) {
        INFO("trial " << trial);
        const std::size_t width = 1U << (trial % 4);
        codec::Transform transform{
            .mapping = {.floats = random() % 2 == 0,
                        .shift = static_cast<std::uint8_t>(random() % 2 * random() % (8 * width)),
                        .factor = random() % 2 * random() | 1U},
            .lags = std::vector<std::uint32_t>(random() % (codec::max_lags + 1)),
            .folding = {random() % 2 == 0, static_cast<std::uint8_t>(random() % 8)}};
        for (std::uint32_t& lag : transform.lags) lag = 1 + random() % (2U << random() % 7);
        std::vector<std::uint64_t> words = special_words(width);
        words.resize(words.size() + random() % 200);
        std::generate(words.begin() + 32, words.end(), std::ref(random));
        const std::string base = trial % 3 == 0 ? words_block(words, width) : "";
        std::ranges::shuffle(words, random);
        for (std::uint64_t& word : words) word <<= transform.mapping.shift;
        if (width > 1 && random() % 2 == 0) {
            transform.hole = words.front();
            const std::size_t run = 1 + random() % 20;
            for (std::size_t i = 0; i < words.size(); ++i) {
                if (i / run % 2 == static_cast<std::size_t>(trial / 4 % 2))
                    words[i] = *transform.hole;
            }
            words[random() % words.size()] = *transform.hole ^ (1ULL << (8 * width - 1));
        }
        const std::string raw = words_block(words, width);
        on_each_target([&] {
            storage::Encoder out;
            out.number(base.empty() ? residuals : difference).number<std::uint8_t>(width);
            write_residuals(out, {bytes_of(raw), width}, bytes_of(base), transform, Effort::quick);
            REQUIRE((decoded(out.take(), raw.size(), base) == raw));
        });
    }
}

TEST_CASE("noise is compressed only by the greatest effort") {
    std::mt19937_64 random(4);
    std::normal_distribution<float> normal;
    const std::string raw = block_of(16384, [&](Index) { return normal(random); });
    CHECK_FALSE(round_trip(raw, DType::float32, {128, 128}).has_value());
    CHECK(round_trip(raw, DType::float32, {128, 128}, Effort::max).has_value());
    const std::string bits = block_of(2048, [&](Index) { return random(); });
    CHECK_FALSE(round_trip(bits, DType::uint64, {2048}, Effort::max).has_value());
}

TEST_CASE("a base that does not help is not needed") {
    std::mt19937_64 random(5);
    const auto counts = [&] { return block_of(4096, [&](Index) { return random() % 16; }); };
    const auto stored = round_trip(counts(), DType::uint64, {4096}, Effort::quick, counts());
    CHECK_FALSE(storage::is_difference(bytes_of(stored.value())));
    CHECK_FALSE(storage::is_difference({}));
}

TEST_CASE("blocks that follow docs/codec.md to the byte give their values") {
    const auto gives = [](const std::vector<std::uint64_t>& stored, const auto& values,
                          const std::string& base = {}) {
        const std::string raw(storage::text_of(std::as_bytes(std::span(values))));
        return decoded(words_block(stored, 1), raw.size(), base) == raw;
    };
    // Residuals 5, -1, 0, 2 at lag 1, zigzagged, and packed in four bits each.
    CHECK(gives({1, 2, 2, 0, 0, 1, 1, 0, 0, 0, 1, 4, 0x1A, 0x40, 0, 0},
                std::array<std::int16_t, 4>{5, 4, 4, 6}));
    // 1 and 2, rotated by one bit, with a factor of 3 and a shift of 2.
    CHECK(gives({1, 1, 4, 2, 1, 0, 3, 0, 0, 0, 0, 0, 0, 0, 1, 8, 2, 4},
                std::array<std::uint8_t, 2>{12, 24}));
    // The second word is the hole 9, and the others are 1 more than the one before.
    CHECK(gives(
        {1, 2, 8, 0, 0, 1, 1, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 0, 1, 0, 0},
        std::array<std::uint16_t, 4>{1, 9, 2, 3}));
    // One more than the base in the order of floats, where float16's -0 comes just before 0.
    CHECK(gives({2, 2, 1, 0, 0, 0, 0, 1, 0, 0}, std::array<std::uint16_t, 2>{0, 0xBBFF},
                words_block({0x8000, 0xBC00}, 2)));
    // The values 7 and 200, and the ranks 1, 0, 1 in a bit each.
    CHECK(gives({3, 1, 2, 0, 0, 0, 0, 0, 1, 8, 7, 200, 0, 0, 0, 0, 1, 1, 5},
                std::array<std::uint8_t, 3>{200, 7, 200}));
    // 15 and -2 hundredths, with no corrections.
    CHECK(
        gives({4, 4, 2, 2, 0, 0, 0, 1, 8, 30, 3, 0, 0, 0, 0, 0, 0, 0}, std::array{0.15F, -0.02F}));
    // A zstd frame of one block, which repeats the byte 6 three times.
    CHECK(
        gives({1, 1, 0, 0, 0, 0, 2, 8, 10, 0, 0, 0, 0x28, 0xB5, 0x2F, 0xFD, 0x20, 3, 0x1B, 0, 0, 6},
              std::array<std::uint8_t, 3>{6, 6, 6}));
}

TEST_CASE("a damaged block is refused, or fills exactly its room") {
    for (const Example& example : examples(8)) {
        INFO(example.name);
        const std::size_t size = example.raw.size();
        const std::string stored =
            round_trip(example.raw, example.dtype, example.shape, Effort::max, example.base)
                .value();
        CHECK_FALSE(decoded(stored + '\0', size, example.base).has_value());
        CHECK_FALSE(decoded(stored, 0, example.base).has_value());
        CHECK(decoded(stored, size).has_value() == example.base.empty());
        for (std::size_t at = 0; at < stored.size(); ++at) {
            REQUIRE_FALSE(decoded(stored.substr(0, at), size, example.base).has_value());
            for (unsigned bit = at < 64 ? 0 : 7; bit < 8; ++bit) {
                std::string damaged = stored;
                damaged[at] ^= static_cast<char>(1U << bit);
                REQUIRE_NOTHROW(decoded(damaged, size, example.base));
            }
        }
    }
}

}  // namespace eindb::test

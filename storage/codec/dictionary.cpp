#include "storage/codec/dictionary.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <type_traits>
#include <vector>

#include "storage/codec/residuals.h"
#include "storage/codec/sample.h"

namespace eindb::storage::codec {
namespace {

/// Beyond this many values, the dictionary costs about what the ranks save.
std::size_t most_values(std::size_t count) { return std::min<std::size_t>(count / 3, UINT16_MAX); }

std::size_t rank_width(std::size_t values) { return values <= 256 ? 1 : 2; }

/// Sorts words by their values, as far as that can be told without a dtype.
template <class T>
std::vector<T> sorted(std::span<const T> words, bool floats) {
    const Mapping mapping{.floats = floats};
    std::vector<T> result(words.size());
    auto* const bytes = std::as_writable_bytes(std::span(result)).data();
    word_loops(sizeof(T)).map(std::as_bytes(words).data(), bytes, words.size(), mapping);
    // Highway 1.0 sorts narrower keys several times more slowly on AMD's AVX-512.
    std::vector<std::int64_t> keys(words.size());
    std::ranges::transform(result, keys.begin(), [](T word) -> std::int64_t {
        return static_cast<std::conditional_t<sizeof(T) == 1, T, std::make_signed_t<T>>>(word);
    });
    thread_local const hwy::Sorter sorter;
    sorter(keys.data(), keys.size(), hwy::SortAscending());
    std::ranges::copy(keys, result.begin());
    word_loops(sizeof(T)).unmap(bytes, words.size(), mapping);
    return result;
}

/// Numbers distinct words from 0, in the order in which they are first seen.
template <class T>
class Numbering {
public:
    explicit Numbering(std::size_t most)
        : most_(most),
          bits_(std::min<int>(std::bit_width(4 * most + 1), 8 * sizeof(T))),
          slots_(sizeof(std::uint16_t) << bits_),
          values_(most + 1) {
        std::ranges::fill(slots_.bytes(), std::byte{0xFF});
    }

    /// Writes a 16-bit number for each word. Gives up at more than `most` values, or if very
    /// many collide, which would take quadratic time.
    bool number(Bytes words, std::byte* numbers) {
        // Copies, since a store of bytes could change any member.
        std::byte* const slots = slots_.data();
        T* const values = values_.data();
        const std::size_t most = most_;
        const int bits = bits_;
        const std::size_t mask = (std::size_t{1} << bits) - 1;
        std::size_t size = size_;
        for (std::size_t i = 0; i < words.size() / sizeof(T); ++i) {
            const T word = load<T>(words.data(), i);
            const std::size_t home = bits == 8 * sizeof(T) ? word : hash_bits(word, bits);
            // Whether a word is new cannot be predicted, so a vacant slot is made to match it.
            values[size] = word;
            std::size_t slot = home;
            std::size_t number = std::min<std::size_t>(load<std::uint16_t>(slots, slot), size);
            for (std::size_t probe = 1; values[number] != word; ++probe) {
                if (probe == most_probes) return false;
                slot = (home + probe) & mask;
                number = std::min<std::size_t>(load<std::uint16_t>(slots, slot), size);
            }
            store<std::uint16_t>(slots, slot, number);
            store<std::uint16_t>(numbers, i, number);
            size += number == size ? 1 : 0;
            if (size > most) return false;
        }
        size_ = size;
        return true;
    }

    std::span<const T> values() const { return {values_.data(), size_}; }

private:
    /// Enough for any sample.
    static constexpr std::size_t most_probes = Sample::capacity;

    std::size_t most_;
    int bits_;
    /// A vacant one holds `UINT16_MAX`.
    Scratch slots_;
    std::vector<T> values_;
    std::size_t size_ = 0;
};

template <class T>
bool sample_suits(const Words& words) {
    const Sample sample(words.bytes, sizeof(T));
    const std::size_t most = most_values(words.count());
    Numbering<T> numbering(Sample::capacity);
    std::array<std::uint16_t, Sample::capacity> numbers{};
    numbering.number({sample.data(), sample.count() * sizeof(T)},
                     std::as_writable_bytes(std::span(numbers)).data());
    std::array<std::uint16_t, Sample::capacity> counts{};
    for (std::size_t i = 0; i < sample.count(); ++i) ++counts[numbers[i]];
    // Chao's estimate of the values that the sample missed, from those that it met once and twice.
    const std::size_t seen = numbering.values().size();
    const std::size_t once = std::ranges::count(counts, 1);
    const std::size_t twice = std::ranges::count(counts, 2);
    const std::size_t missed = sample.count() < words.count() ? once * once / (2 * twice + 2) : 0;
    if (seen < 2 || seen + missed > most) return false;

    const std::vector<T> values = sorted(numbering.values(), words.floats);
    const T step =
        T{1} << std::countr_zero(std::reduce(values.begin(), values.end(), T{0}, std::bit_or<T>()));
    std::size_t adjacent = 0;
    for (std::size_t i = 1; i < seen; ++i) {
        const T gap = std::max(values[i], values[i - 1]) - std::min(values[i], values[i - 1]);
        adjacent += gap == step ? 1 : 0;
    }
    // Without gaps, about seen / (seen + missed) of the values would be next to another.
    return 3 * adjacent * (seen + missed) < seen * seen;
}

template <class T>
bool write_ranked(Encoder& out, const Words& words, Effort effort) {
    const std::size_t count = words.count();
    const Scratch ranks(count * sizeof(std::uint16_t));
    std::byte* const numbers = ranks.data();
    Numbering<T> numbering(most_values(count));
    if (!numbering.number(words.bytes, numbers)) return false;
    const std::vector<T> values = sorted(numbering.values(), words.floats);
    std::vector<std::uint16_t> order(values.size());
    numbering.number(std::as_bytes(std::span(values)),
                     std::as_writable_bytes(std::span(order)).data());
    std::vector<std::uint16_t> rank_of(values.size());
    for (std::size_t rank = 0; rank < values.size(); ++rank) rank_of[order[rank]] = rank;
    const std::size_t width = rank_width(values.size());
    const auto renumber = [=, rank_of = rank_of.data()]<class Rank>(Rank) {
        for (std::size_t i = 0; i < count; ++i) {
            store<Rank>(numbers, i, rank_of[load<std::uint16_t>(numbers, i)]);
        }
    };
    width == 1 ? renumber(std::uint8_t{}) : renumber(std::uint16_t{});

    out.number<std::uint16_t>(values.size());
    write_residuals(out, {std::as_bytes(std::span(values)), sizeof(T), words.floats}, {}, effort);
    write_residuals(out, {ranks.bytes().first(count * width), width, false, words.strides}, {},
                    effort);
    return true;
}

template <class T, class Rank>
void look_up(Bytes values, Bytes ranks, std::byte* out) {
    const std::size_t count = ranks.size() / sizeof(Rank);
    const std::size_t size = values.size() / sizeof(T);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t rank = load<Rank>(ranks.data(), i);
        expect(rank < size);
        store(out, i, load<T>(values.data(), rank));
    }
}

}  // namespace

bool suits_dictionary(const Words& words) {
    return visit_width(words.width, [&]<class T>() { return sample_suits<T>(words); });
}

bool write_dictionary(Encoder& out, const Words& words, Effort effort) {
    return visit_width(words.width, [&]<class T>() { return write_ranked<T>(out, words, effort); });
}

void read_dictionary(Decoder& in, std::span<std::byte> words, std::size_t width) {
    const std::size_t count = words.size() / width;
    const std::size_t size = in.number<std::uint16_t>();
    expect(size > 0 && size <= count && rank_width(size) <= width);
    const Scratch values(size * width);
    read_residuals(in, values.bytes(), width, {});
    const Scratch ranks(count * rank_width(size));
    read_residuals(in, ranks.bytes(), rank_width(size), {});
    visit_width(width, [&]<class T>() {
        (rank_width(size) == 1
             ? look_up<T, std::uint8_t>
             : look_up<T, std::uint16_t>)(values.bytes(), ranks.bytes(), words.data());
    });
}

}  // namespace eindb::storage::codec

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
void sort_words(std::span<T> words, bool floats) {
    const Mapping mapping{.floats = floats};
    auto* const bytes = std::as_writable_bytes(words).data();
    word_loops(sizeof(T)).map(bytes, bytes, words.size(), mapping);
    if constexpr (sizeof(T) == 1) {
        std::ranges::sort(words);
    } else {
        thread_local const hwy::Sorter sorter;
        sorter(reinterpret_cast<std::make_signed_t<T>*>(words.data()), words.size(),
               hwy::SortAscending());
    }
    word_loops(sizeof(T)).unmap(bytes, words.size(), mapping);
}

/// Numbers distinct words from 0, in the order in which they are first seen.
template <class T>
class Numbering {
public:
    explicit Numbering(std::size_t most)
        : bits_(std::min<int>(std::bit_width(4 * most), 8 * sizeof(T))),
          slots_(sizeof(std::uint16_t) << bits_) {
        std::ranges::fill(slots_.bytes(), std::byte{0xFF});
        values_.reserve(most + 1);
    }

    /// Gives `UINT16_MAX` if very many words collide, which would take quadratic time.
    [[gnu::always_inline]] std::uint16_t number(T word) {
        const auto found = load<std::uint16_t>(slots_.data(), hash(word));
        return found != vacant && values_[found] == word ? found : search(word);
    }

    const std::vector<T>& values() const { return values_; }

private:
    static constexpr std::uint16_t vacant = UINT16_MAX;
    /// Enough for any sample.
    static constexpr std::size_t most_probes = Sample::capacity;

    std::size_t hash(std::uint64_t word) const {
        return bits_ == 8 * sizeof(T) ? word : hash_bits(word, bits_);
    }

    std::uint16_t search(T word) {
        const std::size_t mask = (std::size_t{1} << bits_) - 1;
        const std::size_t home = hash(word);
        for (std::size_t probe = 0; probe < most_probes; ++probe) {
            const std::size_t slot = (home + probe) & mask;
            const auto found = load<std::uint16_t>(slots_.data(), slot);
            if (found == vacant) {
                store<std::uint16_t>(slots_.data(), slot, values_.size());
                values_.push_back(word);
                return values_.size() - 1;
            }
            if (values_[found] == word) return found;
        }
        return vacant;
    }

    int bits_;
    Scratch slots_;
    std::vector<T> values_;
};

template <class T>
bool sample_suits(const Words& words) {
    const Sample sample(words.bytes, sizeof(T));
    const std::size_t most = most_values(words.count());
    Numbering<T> numbering(Sample::capacity);
    std::array<std::uint16_t, Sample::capacity> counts{};
    for (std::size_t i = 0; i < sample.count(); ++i) {
        ++counts[numbering.number(load<T>(sample.data(), i))];
    }
    // Chao's estimate of the values that the sample missed, from those that it met once and twice.
    const std::size_t seen = numbering.values().size();
    const std::size_t once = std::ranges::count(counts, 1);
    const std::size_t twice = std::ranges::count(counts, 2);
    const std::size_t missed = sample.count() < words.count() ? once * once / (2 * twice + 2) : 0;
    if (seen < 2 || seen + missed > most) return false;

    std::vector<T> values = numbering.values();
    sort_words<T>(values, words.floats);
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
    const std::size_t most = most_values(count);
    const std::byte* const bytes = words.bytes.data();
    const Scratch ranks(count * sizeof(std::uint16_t));
    std::byte* const numbers = ranks.data();
    Numbering<T> numbering(most + 1);
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint16_t number = numbering.number(load<T>(bytes, i));
        if (number >= most) return false;
        store(numbers, i, number);
    }
    std::vector<T> values = numbering.values();
    sort_words<T>(values, words.floats);
    std::vector<std::uint16_t> rank_of(values.size());
    for (std::size_t rank = 0; rank < values.size(); ++rank) {
        rank_of[numbering.number(values[rank])] = rank;
    }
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

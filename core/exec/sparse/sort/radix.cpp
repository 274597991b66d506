// A stable radix sort from the most significant digit down. One parallel pass cuts the records into
// buckets that fit a core's cache, and the rest of the work stays there. Few bits that are left in
// a large bucket are sorted from the least significant digit up, which takes no branches.

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>

#include "core/base/parallel.h"
#include "core/exec/sparse/sort/records.h"

namespace eindb::sparse {
namespace {

constexpr unsigned max_digit_bits = 11;
constexpr Index insertion_limit = 24;
constexpr unsigned max_upward_passes = 3;
/// The most records that one thread sorts, or distributes as its share of a pass.
constexpr Index serial_limit = Index{1} << 17U;
/// A list of points has one more axis than its tensor, for the position in the list.
constexpr std::size_t max_record_bytes = (max_rank + 1) * sizeof(std::uint64_t) + max_item_size;

/// The part of the key that is yet to be sorted by: the bits of `word` below `top`, and the rest.
struct KeyRest {
    std::size_t word = 0;
    unsigned top = 0;
};

struct Digit {
    std::size_t word = 0;
    unsigned shift = 0;
    std::size_t buckets = 0;
    KeyRest rest;
};

unsigned bits_to_count(Index count) {
    return static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(count)));
}

Index total_count(const std::vector<Records>& chunks) {
    Index count = 0;
    for (const Records& chunk : chunks) count += chunk.count;
    return count;
}

/// `Stride` is that of records with one-word keys, or 0 for any format.
template <std::size_t Stride>
class RadixSort {
public:
    explicit RadixSort(const RecordFormat& format) : format_(format) {}

    std::vector<Records> run(std::vector<Records> chunks) {
        if (is_ordered(chunks, ~std::uint64_t{0})) return chunks;
        sorted_bits_ = count_sorted_bits(chunks);
        const Records out = format_.allocate(total_count(chunks));
        if (chunks.size() > 1 || out.count > serial_limit / 2) {
            sort_into(std::move(chunks), out, {0, format_.word_bits(0)});
        } else {
            std::memcpy(out.bytes.get(), chunks[0].bytes.get(), format_.bytes_for(out.count));
            sort_bucket(out, {0, words() == 1 ? count_varying_bits(out) : format_.word_bits(0)});
        }
        return {out};
    }

private:
    std::size_t stride() const { return Stride != 0 ? Stride : format_.stride(); }
    std::size_t words() const { return Stride != 0 ? 1 : format_.key_words(); }
    void move_record(std::byte* to, const std::byte* from) const {
        std::memcpy(to, from, stride());
    }

    bool less(const std::byte* a, const std::byte* b,
              std::uint64_t mask = ~std::uint64_t{0}) const {
        std::size_t word = 0;
        while (word + 1 < words() && RecordFormat::word(a, word) == RecordFormat::word(b, word)) {
            ++word;
        }
        return (RecordFormat::word(a, word) & mask) < (RecordFormat::word(b, word) & mask);
    }

    bool is_ordered(const std::vector<Records>& chunks, std::uint64_t mask) const {
        std::atomic<bool> ordered = true;
        parallel_for(std::ssize(chunks), [&](Index c) {
            const std::byte* record = chunks[c].bytes.get();
            const std::byte* end = format_.at(chunks[c], chunks[c].count);
            const std::byte* previous =
                c == 0 ? record : format_.at(chunks[c - 1], chunks[c - 1].count - 1);
            while (record != end && !less(record, previous, mask)) {
                previous = record;
                record += stride();
            }
            if (record != end) ordered = false;
        });
        return ordered;
    }

    /// A transpose arrives in order of its trailing axes, which a stable sort can then leave alone.
    unsigned count_sorted_bits(const std::vector<Records>& chunks) const {
        if (words() > 1) return 0;
        for (const RecordFormat::Field& field : format_.fields()) {
            if (field.shift == 0) continue;
            if (is_ordered(chunks, (std::uint64_t{1} << field.shift) - 1)) return field.shift;
        }
        return 0;
    }

    /// The bits of one-word keys, less the leading ones that they all share.
    unsigned count_varying_bits(const Records& records) const {
        const std::byte* record = records.bytes.get();
        const std::uint64_t first = RecordFormat::word(record, 0);
        std::uint64_t varying = 0;
        for (Index left = records.count; left > 0; --left, record += stride()) {
            varying |= RecordFormat::word(record, 0) ^ first;
        }
        return static_cast<unsigned>(std::bit_width(varying));
    }

    bool is_finished(KeyRest rest) const { return rest.top <= sorted_bits_; }

    Digit next_digit(KeyRest rest, unsigned wanted_bits) const {
        const unsigned bits = std::min({wanted_bits, max_digit_bits, rest.top - sorted_bits_});
        Digit digit{
            rest.word, rest.top - bits, std::size_t{1} << bits, {rest.word, rest.top - bits}};
        if (digit.shift == 0 && rest.word + 1 < words()) {
            digit.rest = {rest.word + 1, format_.word_bits(rest.word + 1)};
        }
        return digit;
    }

    static std::size_t bucket_of(const std::byte* record, const Digit& digit) {
        return (RecordFormat::word(record, digit.word) >> digit.shift) & (digit.buckets - 1);
    }

    std::vector<Index> histogram(const std::byte* record, Index count, Digit digit) const {
        std::vector<Index> sizes(digit.buckets);
        Index* const size = sizes.data();
        for (; count > 0; --count, record += stride()) ++size[bucket_of(record, digit)];
        return sizes;
    }

    /// Moves each record to its bucket's place in `out`, and advances that place.
    void distribute(const std::byte* record, Index count, Digit digit, Index* places,
                    std::byte* out) const {
        for (; count > 0; --count, record += stride()) {
            move_record(out + places[bucket_of(record, digit)]++ * stride(), record);
        }
    }

    void insertion_sort(std::byte* records, Index count) const {
        std::array<std::byte, Stride != 0 ? Stride : max_record_bytes> moving;
        for (Index i = 1; i < count; ++i) {
            std::byte* hole = records + i * stride();
            move_record(moving.data(), hole);
            for (; hole != records && less(moving.data(), hole - stride()); hole -= stride()) {
                move_record(hole, hole - stride());
            }
            move_record(hole, moving.data());
        }
    }

    /// Orders the records by one digit into `out`, and returns where each bucket ends.
    std::vector<Index> sort_by_digit(const std::byte* records, Index count, Digit digit,
                                     std::byte* out) const {
        std::vector<Index> places = histogram(records, count, digit);
        Index begin = 0;
        for (Index& place : places) begin += std::exchange(place, begin);
        distribute(records, count, digit, places.data(), out);
        return places;
    }

    /// Sorts by the bits of a one-word key below `top`, in `passes` digits.
    void sort_upward(std::byte* records, Index count, unsigned top, unsigned passes,
                     std::byte* spare) const {
        std::byte* from = records;
        for (unsigned shift = sorted_bits_; passes > 0; --passes) {
            const unsigned bits = (top - shift) / passes;
            sort_by_digit(from, count, {.shift = shift, .buckets = std::size_t{1} << bits}, spare);
            std::swap(from, spare);
            shift += bits;
        }
        if (from != records) std::memcpy(records, from, format_.bytes_for(count));
    }

    /// In place, on one thread. `spare` has room for `count` records.
    void sort_serially(std::byte* records, Index count, KeyRest rest, std::byte* spare) const {
        if (is_finished(rest)) return;
        if (count <= insertion_limit) return insertion_sort(records, count);
        const unsigned digit_bits = std::min(bits_to_count(count), max_digit_bits);
        const auto passes = static_cast<unsigned>(ceil_div(rest.top - sorted_bits_, digit_bits));
        if (words() == 1 && passes <= max_upward_passes) {
            return sort_upward(records, count, rest.top, passes, spare);
        }
        const Digit digit = next_digit(rest, digit_bits);
        const std::vector<Index> places = sort_by_digit(records, count, digit, spare);
        std::memcpy(records, spare, format_.bytes_for(count));
        if (is_finished(digit.rest)) return;
        Index begin = 0;
        for (const Index end : places) {
            if (end - begin > 1) {
                sort_serially(records + begin * stride(), end - begin, digit.rest, spare);
            }
            begin = end;
        }
    }

    /// Returns where each bucket ends in `out`.
    std::vector<Index> distribute_all(const std::vector<Records>& chunks, const Digit& digit,
                                      const Records& out) const {
        std::vector<Records> shares;
        for (const Records& chunk : chunks) {
            for (Index first = 0; first < chunk.count; first += serial_limit) {
                shares.push_back(
                    format_.slice(chunk, first, std::min(serial_limit, chunk.count - first)));
            }
        }
        std::vector<std::vector<Index>> places(shares.size());
        parallel_for(std::ssize(shares), [&](Index i) {
            places[i] = histogram(shares[i].bytes.get(), shares[i].count, digit);
        });
        Index begin = 0;
        for (std::size_t bucket = 0; bucket < digit.buckets; ++bucket) {
            for (std::vector<Index>& share : places) begin += std::exchange(share[bucket], begin);
        }
        parallel_for(std::ssize(shares), [&](Index i) {
            distribute(shares[i].bytes.get(), shares[i].count, digit, places[i].data(),
                       out.bytes.get());
        });
        return places.back();
    }

    void sort_into(std::vector<Records> chunks, const Records& out, KeyRest rest) const {
        const Digit digit = next_digit(rest, std::max(bits_to_count(out.count), 16U) - 14);
        const std::vector<Index> ends = distribute_all(chunks, digit, out);
        chunks.clear();
        if (is_finished(digit.rest)) return;
        parallel_for(std::ssize(ends), [&](Index i) {
            const Index begin = i == 0 ? 0 : ends[i - 1];
            if (ends[i] - begin > 1) {
                sort_bucket(format_.slice(out, begin, ends[i] - begin), digit.rest);
            }
        });
    }

    void sort_bucket(const Records& bucket, KeyRest rest) const {
        std::vector<Records> spare{format_.allocate(bucket.count)};
        std::byte* const room = spare[0].bytes.get();
        if (bucket.count <= serial_limit) {
            return sort_serially(bucket.bytes.get(), bucket.count, rest, room);
        }
        std::memcpy(room, bucket.bytes.get(), format_.bytes_for(bucket.count));
        sort_into(std::move(spare), bucket, rest);
    }

    const RecordFormat& format_;
    unsigned sorted_bits_ = 0;
};

}  // namespace

std::vector<Records> radix_sort(const RecordFormat& format, std::vector<Records> chunks) {
    std::erase_if(chunks, [](const Records& chunk) { return chunk.count == 0; });
    switch (format.stride()) {
        case 12: return RadixSort<12>(format).run(std::move(chunks));
        case 16: return RadixSort<16>(format).run(std::move(chunks));
        default: return RadixSort<0>(format).run(std::move(chunks));
    }
}

}  // namespace eindb::sparse

#include "storage/values/page.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "core/base/settings.h"

namespace eindb::storage {
namespace {

// Up to this width, a number at any bit offset lies within one unaligned 64-bit word. The bases
// come last in a page so that such words never reach past its end.
constexpr unsigned widest_packed = 56;
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::size_t rank_of(const Entries& entries) { return entries.coordinates.shape()[0]; }

std::size_t column_bytes(std::size_t count, unsigned width) { return (count * width + 7) / 8; }

/// The first axis never falls, so it is stored as steps; the others as distances from their least.
struct Column {
    const Index* numbers = nullptr;
    bool as_steps = false;
    Index base = 0;
    unsigned width = 0;

    Column(const Entries& entries, std::size_t axis)
        : numbers(entries.axis(axis)),
          as_steps(axis == 0),
          base(as_steps ? numbers[0] : *std::min_element(numbers, numbers + entries.count())) {
        std::uint64_t bits = 0;
        for (Index i = 0, count = entries.count(); i < count; ++i) bits |= stored(i);
        width = static_cast<unsigned>(std::bit_width(bits));
        if (width > widest_packed) width = 64;
    }

    std::uint64_t stored(Index i) const {
        return static_cast<std::uint64_t>(numbers[i] - (as_steps && i > 0 ? numbers[i - 1] : base));
    }

    void pack(Index count, std::byte* out) const {
        std::uint64_t word = 0;
        unsigned filled = 0;
        for (Index i = 0; i < count; ++i) {
            word |= stored(i) << filled;
            filled += width;
            std::memcpy(out, &word, word_bytes);
            out += filled / 8;
            word = filled == 64 ? 0 : word >> (filled / 8 * 8);
            filled %= 8;
        }
    }
};

/// Unpacks `count` numbers from a byte boundary, and returns the base for those that follow.
template <bool as_steps>
[[gnu::always_inline]] inline Index unpack_run(const char* packed, unsigned width, Index base,
                                               Index* out, std::size_t count) {
    const std::uint64_t mask = width == 64 ? UINT64_MAX : (std::uint64_t{1} << width) - 1;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
        std::uint64_t word = 0;
        std::memcpy(&word, packed + i * width / 8, word_bytes);
        out[i] = base + static_cast<Index>((word >> (i * width % 8)) & mask);
        if constexpr (as_steps) base = out[i];
    }
    return base;
}

/// Eight numbers fill whole bytes, so at a known width each has a constant offset and shift.
template <bool as_steps, unsigned width>
Index unpack_eights(const char* packed, Index base, Index* out, std::size_t eights) {
    for (; eights > 0; --eights, packed += width, out += 8) {
        base = unpack_run<as_steps>(packed, width, base, out, 8);
    }
    return base;
}

template <bool as_steps>
void unpack_column(const char* packed, unsigned width, Index base, std::span<Index> out) {
    static constexpr auto by_width =
        []<unsigned... widths>(std::integer_sequence<unsigned, widths...>) {
            return std::array{unpack_eights<as_steps, widths>...};
        }(std::make_integer_sequence<unsigned, 33>());
    std::size_t eights = 0;
    if (width < by_width.size()) {
        eights = out.size() / 8;
        base = by_width[width](packed, base, out.data(), eights);
    }
    unpack_run<as_steps>(packed + eights * width, width, base, out.data() + eights * 8,
                         out.size() - eights * 8);
}

}  // namespace

Index page_entries() { return std::clamp<Index>(settings().block_bytes / 64, 4, 1024); }

std::string coordinate_key(const Coordinate& coordinate) {
    std::string key;
    for (const Index number : coordinate) key += big_endian(static_cast<std::uint64_t>(number));
    return key;
}

Coordinate key_coordinate(std::string_view key) {
    Coordinate coordinate;
    for (; !key.empty(); key.remove_prefix(word_bytes)) {
        coordinate.push_back(static_cast<Index>(from_big_endian(key)));
    }
    return coordinate;
}

Bytes encode_page(const Entries& entries) {
    const auto count = static_cast<std::size_t>(entries.count());
    std::vector<Column> columns;
    std::size_t size = entries.values.size_bytes();
    for (std::size_t axis = 0; axis < rank_of(entries); ++axis) {
        size += 1 + column_bytes(count, columns.emplace_back(entries, axis).width) + word_bytes;
    }

    const Buffer page = allocate_buffer(size);
    std::byte* out = page.get();
    for (const Column& column : columns) {
        *out++ = static_cast<std::byte>(column.width);
        column.pack(entries.count(), out);
        out += column_bytes(count, column.width);
    }
    out = std::copy_n(entries.values.data(), entries.values.size_bytes(), out);
    for (const Column& column : columns) {
        std::memcpy(out, &column.base, word_bytes);
        out += word_bytes;
    }
    return {page, size};
}

void decode_page(const Blobs& blobs, const Slot& page, const Entries& out, Index first,
                 std::optional<std::size_t> only) {
    const Bytes bytes = page.memory.data ? page.memory : blobs.read(page.blob);
    const std::size_t base_bytes = std::min(rank_of(out) * word_bytes, bytes.size);
    Decoder in(text_of(bytes.span().first(bytes.size - base_bytes)));
    Decoder bases(text_of(bytes.span().last(base_bytes)));

    for (std::size_t axis = 0; axis < rank_of(out); ++axis) {
        const unsigned width = in.number<std::uint8_t>();
        if (width > widest_packed && width != 64)
            throw Corruption("a page has an impossible width");
        const char* packed = in.raw(column_bytes(page.size, width)).data();
        const auto base = bases.number<Index>();
        if (only && *only != axis) continue;
        const auto unpack = axis == 0 ? unpack_column<true> : unpack_column<false>;
        unpack(packed, width, base, {out.mutable_axis(axis) + first, page.size});
    }
    if (only && *only != rank_of(out)) return;
    const std::size_t item = item_size(out.values.dtype());
    std::memcpy(out.values.mutable_data() + first * item, in.raw(page.size * item).data(),
                page.size * item);
}

Entries decode_page(const Blobs& blobs, const Slot& page, const TensorType& type) {
    Entries entries = Entries::allocate(type.dtype, type.shape.size(), page.size);
    decode_page(blobs, page, entries, 0);
    return entries;
}

void copy_entries(const Entries& from, Index first, Index count, const Entries& to,
                  Index position) {
    for (std::size_t axis = 0; axis < rank_of(from); ++axis) {
        std::copy_n(from.axis(axis) + first, count, to.mutable_axis(axis) + position);
    }
    const std::size_t item = item_size(from.values.dtype());
    std::copy_n(from.values.data() + first * item, count * item,
                to.values.mutable_data() + position * item);
}

}  // namespace eindb::storage

#include "storage/values/block_blob.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace eindb::storage {
namespace {

/// Empty for complex numbers and strings, and where a double lacks the range.
std::string encode_statistics(std::span<const std::byte> bytes, DType dtype) {
    if (is_complex(dtype) || is_string(dtype)) return {};
    dtype = count_dtype(dtype);
    const std::size_t item = item_size(dtype);
    const Array values(dtype, {static_cast<Index>(bytes.size() / item)}, {static_cast<Index>(item)},
                       bytes.data(), nullptr);
    const Statistics found = statistics_of(values, Wanted::all);

    Encoder out;
    for (const Index count : {static_cast<Index>(found.zeros), found.nan, found.positive_infinities,
                              found.negative_infinities})
        out.number(static_cast<std::uint32_t>(count));
    if (found.count == 0) return out.take();
    out.raw(text_of({found.min->bytes(), item})).raw(text_of({found.max->bytes(), item}));
    for (const long double number : {found.total, static_cast<long double>(found.centre),
                                     found.offset, found.squared_deviations}) {
        if (static_cast<double>(number) != number) return {};
        out.number(std::bit_cast<std::uint64_t>(static_cast<double>(number)));
    }
    if (!is_float(dtype)) out.number(found.wrapped_total);
    return out.take();
}

/// The values of a blob as the disk has them, whatever the cache does; none if they are damaged.
Bytes sound_values(const Blobs& blobs, const BlobRef& blob, const BlobRef& base) {
    const Buffer buffer = allocate_buffer(blob.decoded_length());
    try {
        blobs.read_into(blob, base, {buffer.get(), blob.decoded_length()});
    } catch (const Corruption&) {
        return {};
    }
    return {buffer, blob.decoded_length()};
}

/// The committed, whole blob from which a block of `length` could differ, if there is one.
BlobRef base_in(const Slot& replaced, std::size_t length) {
    const BlobRef& base = replaced.notes.base ? replaced.notes.base : replaced.blob;
    const bool is_committed = replaced.notes.base || !replaced.lease;
    return is_committed && base.decoded_length() == length ? base : BlobRef();
}

}  // namespace

bool holds_bytes(const Blobs& blobs, const Slot& slot, std::span<const std::byte> bytes) {
    if (!slot.is_plain() || slot.blob.decoded_length() != bytes.size()) return false;
    const Bytes values = sound_values(blobs, slot.blob, slot.notes.base);
    return values.data && std::memcmp(values.data.get(), bytes.data(), bytes.size()) == 0;
}

SlotPtr stored_block(Blobs& blobs, std::span<const std::byte> bytes, const BlockForm& form,
                     const SlotPtr& replaced) {
    const auto length = static_cast<std::uint32_t>(bytes.size());
    const std::uint64_t sum = checksum(bytes);
    if (replaced &&
        sum == (replaced->blob.is_compressed() ? replaced->notes.values_checksum
                                               : replaced->blob.checksum) &&
        holds_bytes(blobs, *replaced, bytes)) {
        if (!replaced->notes.statistics.empty()) return replaced;
        Slot described = *replaced;
        described.notes.statistics = encode_statistics(bytes, form.dtype);
        return std::make_shared<const Slot>(std::move(described));
    }

    BlobNotes notes{.statistics = encode_statistics(bytes, form.dtype)};
    std::optional<std::string> compressed;
    if (form.compression != Compression::none) {
        const BlobRef base =
            replaced && form.may_be_difference ? base_in(*replaced, length) : BlobRef();
        const Bytes base_values = base ? sound_values(blobs, base, {}) : Bytes();
        compressed = compress(bytes, form.dtype, form.extents, effort_for(form.compression),
                              base_values.span());
        if (compressed && is_difference(bytes_of(*compressed))) notes.base = base;
    }
    if (!compressed)
        return Slot::over(blobs.write_block(bytes, sum, 0, form.lifetime), length, {},
                          std::move(notes));

    notes.values_checksum = sum;
    const std::span<const std::byte> stored = bytes_of(*compressed);
    Slot slot = *Slot::over(blobs.write_block(stored, checksum(stored), length, form.lifetime),
                            length, {}, std::move(notes));
    if (slot.notes.base) slot.hold = replaced->hold;
    return std::make_shared<const Slot>(std::move(slot));
}

std::optional<Statistics> noted_statistics(const BlobNotes& notes, DType dtype, Index elements) {
    if (notes.statistics.empty()) return std::nullopt;
    Decoder in(notes.statistics);
    Statistics found{.zeros = static_cast<long double>(in.number<std::uint32_t>()),
                     .nan = in.number<std::uint32_t>(),
                     .positive_infinities = in.number<std::uint32_t>(),
                     .negative_infinities = in.number<std::uint32_t>(),
                     .listed = elements};
    found.count = elements - found.non_finite();
    if (found.count == 0) return found;
    found.min = Scalar::load(dtype, in.raw(item_size(dtype)).data());
    found.max = Scalar::load(dtype, in.raw(item_size(dtype)).data());
    const auto real = [&] { return std::bit_cast<double>(in.number<std::uint64_t>()); };
    found.total = real();
    found.centre = real();
    found.offset = real();
    found.squared_deviations = real();
    if (!is_float(dtype)) found.wrapped_total = in.number<std::uint64_t>();
    return found;
}

}  // namespace eindb::storage

#include "storage/values/slot.h"

#include <algorithm>
#include <utility>

namespace eindb::storage {
namespace {

/// Added to a row's kind if the row has fields. Format 1 has none.
constexpr std::uint8_t has_fields = 128;
/// No block is longer, so a row that says otherwise is damaged.
constexpr std::uint32_t max_block_bytes = 64U << 20U;

/// The numbers are stored on disk and never change.
enum class SlotField : std::uint8_t {
    statistics = 1,
    compressed = first_vital_tag,
    base = first_vital_tag + 1
};

void encode_blob(Encoder& out, const BlobRef& blob) {
    out.number(blob.kind);
    if (blob) out.number(blob.address).number(blob.length).number(blob.checksum);
}

BlobRef decode_blob(Decoder& in) {
    BlobRef blob{.kind = in.number<BlobRef::Kind>()};
    if (!blob) return blob;
    return {blob.kind, in.number<std::uint64_t>(), in.number<std::uint32_t>(),
            in.number<std::uint64_t>()};
}

std::string encode_fields(const SlotRow& row) {
    Encoder out;
    if (row.blob.is_compressed()) {
        out.field(
            SlotField::compressed,
            Encoder().number(row.blob.original_length).number(row.notes.values_checksum).take());
    }
    if (row.notes.base) {
        Encoder field;
        encode_blob(field, row.notes.base);
        out.field(SlotField::base, field.number(row.notes.base.original_length).take());
    }
    if (!row.notes.statistics.empty()) out.field(SlotField::statistics, row.notes.statistics);
    return out.take();
}

void decode_fields(std::string_view fields, SlotRow& row) {
    for_each_field<SlotField>(fields, [&](SlotField tag, Decoder in) {
        switch (tag) {
            case SlotField::statistics: row.notes.statistics = in.rest(); return true;
            case SlotField::compressed:
                row.blob.original_length = in.number<std::uint32_t>();
                row.notes.values_checksum = in.number<std::uint64_t>();
                return true;
            case SlotField::base:
                row.notes.base = decode_blob(in);
                row.notes.base.original_length = in.number<std::uint32_t>();
                return true;
        }
        return false;
    });
    if (std::max(row.blob.original_length, row.notes.base.original_length) > max_block_bytes)
        throw Corruption("a compressed block has an impossible length");
}

}  // namespace

SlotPtr Slot::over(LeasePtr lease, std::uint32_t size, std::string last_key, BlobNotes notes) {
    const BlobRef blob = lease->blob();
    return std::make_shared<const Slot>(Slot{.blob = blob,
                                             .notes = std::move(notes),
                                             .lease = std::move(lease),
                                             .size = size,
                                             .stored_bytes = blob.length,
                                             .last_key = std::move(last_key)});
}

bool same_place(const SlotPtr& a, const SlotPtr& b) {
    if (a == b) return true;
    if (!a || !b) return false;
    return a->stamp == b->stamp && (a->stamp != 0 || (a->blob && a->blob == b->blob));
}

std::string SlotRow::encode() const {
    Encoder out;
    if (kind == Kind::empty) return out.number(kind).take();
    const std::string fields = encode_fields(*this);
    out.number<std::uint8_t>(static_cast<std::uint8_t>(kind) | (fields.empty() ? 0U : has_fields));
    encode_blob(out, blob);
    out.number(size).number(stamp);
    if (!fields.empty()) out.text(fields);
    return out.raw(tail).take();
}

SlotRow SlotRow::decode(std::string_view bytes) {
    Decoder in(bytes);
    const auto first = in.number<std::uint8_t>();
    SlotRow row{.kind = static_cast<Kind>(first % has_fields)};
    if (row.kind == Kind::empty) return row;
    row.blob = decode_blob(in);
    row.size = in.number<std::uint32_t>();
    row.stamp = in.number<std::uint64_t>();
    if (first >= has_fields) decode_fields(in.text(), row);
    row.tail = in.rest();
    return row;
}

SlotPtr SlotRow::applied_to(const SlotPtr& below, const std::string& key) const {
    if (kind == Kind::empty) return nullptr;
    const auto tail_bytes = static_cast<std::uint32_t>(tail.size());
    Slot slot{.blob = blob,
              .notes = notes,
              .size = size,
              .stored_bytes = blob.length + tail_bytes,
              .stamp = stamp};
    if (blob.kind == BlobRef::Kind::page) {
        slot.last_key = tail;
    } else if (!tail.empty()) {
        slot.patch_row = key;
    }
    if (kind == Kind::patch) {
        if (!below) throw Corruption("a patch has no base");
        slot.blob = below->blob;
        slot.notes = below->notes.patched();
        slot.stored_bytes += below->stored_bytes;
        slot.patch_weight = below->patch_weight + tail_bytes + patch_overhead;
    }
    return std::make_shared<const Slot>(std::move(slot));
}

}  // namespace eindb::storage

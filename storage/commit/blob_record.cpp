#include "storage/commit/blob_record.h"

#include "storage/catalog/keys.h"

namespace eindb::storage {

std::string BlobOrigin::key(const BlobRef& blob) const {
    return keys::received_blobs() + big_endian(commit) + big_endian(address) +
           big_endian(blob.checksum) + static_cast<char>(blob.kind);
}

std::string BlobRecord::key(const BlobRef& blob) {
    if (blob.kind == BlobRef::Kind::page) return keys::page_refcount(blob.address);
    return keys::extent_refcount(blob.extent().segment, blob.extent().offset);
}

std::string BlobRecord::encode() const {
    Encoder out;
    out.number(uses).number(length).number(origin.commit);
    if (was_received) out.number(origin.address);
    return out.take();
}

std::optional<BlobRecord> BlobRecord::load(const RowReader& rows, const BlobRef& blob) {
    const std::optional<std::string> value = rows.get(key(blob));
    if (!value) return std::nullopt;
    Decoder in(*value);
    BlobRecord record{in.number<std::int64_t>(), in.number<std::uint32_t>()};
    if (!in.rest().empty()) record.origin.commit = in.number<std::uint64_t>();
    record.was_received = !in.rest().empty();
    record.origin.address = record.was_received ? in.number<std::uint64_t>() : blob.address;
    return record;
}

std::optional<std::uint64_t> find_blob(const RowReader& rows, BlobRef blob,
                                       const BlobOrigin& origin) {
    // Unless it was received, it may be one of this folder's own, or of a folder it was copied
    // from.
    const std::optional<std::string> received = rows.get(origin.key(blob));
    blob.address = received ? Decoder(*received).number<std::uint64_t>() : origin.address;
    const std::optional<BlobRecord> record = BlobRecord::load(rows, blob);
    // A blob of a stream that broke off may have the same origin in another history, and lie at
    // that very address. Only the key above, which has the checksum, tells those apart.
    const bool is_same = record && record->was_received == received.has_value() &&
                         record->origin.commit == origin.commit &&
                         record->origin.address == origin.address && record->length == blob.length;
    return is_same ? std::optional(blob.address) : std::nullopt;
}

}  // namespace eindb::storage

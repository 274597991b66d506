#include "storage/values/chain.h"

#include "core/base/strings.h"
#include "storage/base/crypto.h"
#include "storage/values/changed_chunks.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

constexpr Index chunk_bytes = 4096;

void add_changed_chunks(Sha256& digest, const Blobs& blobs, const Content& before,
                        const Content& after) {
    // Each string is a chunk of its own, so that the width leaves no trace.
    const DType dtype = after.type.dtype;
    const Index length = is_string(dtype) ? static_cast<Index>(item_size(dtype)) : chunk_bytes;
    for_each_changed_chunk(blobs, before, after, length,
                           [&](Index number, std::span<const std::byte> bytes) {
                               digest.add(Encoder().number(number).take());
                               if (!is_string(dtype)) return digest.add(text_of(bytes));
                               digest.add(Encoder().text(string_at(bytes.data(), dtype)).take());
                           });
}

void add_changed_entries(Sha256& digest, const Blobs& blobs, const Content& before,
                         const Content& after) {
    const std::size_t item = item_size(after.type.dtype);
    const sparse::Cursor changes = entry_differences(blobs, before, after);
    while (const std::optional<Entries> batch = changes->next()) {
        Encoder out;
        for (Index i = 0; i < batch->count(); ++i) {
            for (std::size_t axis = 0; axis < after.type.shape.size(); ++axis) {
                out.number(batch->axis(axis)[i]);
            }
            out.raw(text_of({batch->values.data() + i * item, item}));
        }
        digest.add(out.take());
    }
}

}  // namespace

std::string digest_changes(const Blobs& blobs, const Content& before, const Content& after) {
    Sha256 digest;
    (after.is_sparse() ? add_changed_entries : add_changed_chunks)(digest, blobs, before, after);
    return digest.finish();
}

std::string digest_version(const Version& version) {
    Encoder out;
    out.raw(version.previous.empty() ? std::string(Sha256::digest_bytes, '\0') : version.previous);
    out.number(version.number).number(version.commit).number(version.time);
    out.text(to_string(version.type.layout)).text(to_string(version.type.dtype));
    out.raw(encode_description(version)).number(version.whole).raw(version.changes);
    return sha256(out.take());
}

}  // namespace eindb::storage

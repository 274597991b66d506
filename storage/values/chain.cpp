#include "storage/values/chain.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "core/base/job.h"
#include "storage/values/block.h"
#include "storage/values/sparse_read.h"

namespace eindb::storage {
namespace {

constexpr std::size_t digest_bytes = 32;
constexpr std::size_t chunk_bytes = 4096;

class Sha256 {
public:
    Sha256() {
        ensure(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1,
               "OpenSSL offers SHA-256");
    }

    void add(std::string_view bytes) {
        EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
    }

    std::string finish() {
        std::string digest(digest_bytes, '\0');
        EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()),
                           nullptr);
        return digest;
    }

private:
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free};
};

/// Reads chunks of a dense table's row-major bytes, which may straddle blocks.
class ChunkReader {
public:
    ChunkReader(const Blobs& blobs, const SlotTable& table, const Grid& grid, std::size_t item)
        : blobs_(blobs), table_(table), grid_(grid), item_(item) {}

    /// Valid until the next call.
    std::string_view read(std::size_t start, std::size_t length) {
        for (std::size_t done = 0; done < length;) {
            const std::span<const std::byte> part = rest_of_block(start + done);
            if (done == 0 && part.size() >= length) return text_of(part.first(length));
            const std::size_t taken = std::min(part.size(), length - done);
            std::copy_n(part.data(), taken, joined_.data() + done);
            done += taken;
        }
        return text_of(std::span(joined_).first(length));
    }

private:
    std::span<const std::byte> rest_of_block(std::size_t offset) {
        if (offset < span_.start || offset >= span_.start + span_.length) {
            const Index number = grid_.cell_of(unravel(offset / item_, grid_.shape()));
            span_ = block_span(grid_, item_, number);
            block_ = block_bytes(blobs_, table_.slots()[block_key(number)], span_.length);
        }
        return block_.span().subspan(offset - span_.start);
    }

    const Blobs& blobs_;
    const SlotTable& table_;
    const Grid& grid_;
    std::size_t item_;
    BlockSpan span_;
    Bytes block_;
    std::array<std::byte, chunk_bytes> joined_{};
};

void add_changed_chunks(Sha256& digest, const Blobs& blobs, const Content& before,
                        const Content& after) {
    const Grid grid = after.grid();
    const std::size_t item = item_size(after.type.dtype);
    const auto total = static_cast<std::size_t>(byte_count(after.type.dtype, after.type.shape));
    ChunkReader old_chunks(blobs, before.table, grid, item);
    ChunkReader new_chunks(blobs, after.table, grid, item);

    std::uint64_t chunk = 0;
    before.table.for_each_difference(after.table, [&](const std::string& key, auto&, auto&) {
        check_job();
        const BlockSpan span = block_span(grid, item, block_number(key));
        chunk = std::max<std::uint64_t>(chunk, span.start / chunk_bytes);
        for (; chunk * chunk_bytes < span.start + span.length; ++chunk) {
            const std::size_t start = chunk * chunk_bytes;
            const std::size_t length = std::min(chunk_bytes, total - start);
            const std::string_view bytes = new_chunks.read(start, length);
            if (bytes == old_chunks.read(start, length)) continue;
            digest.add(Encoder().number(chunk).take());
            digest.add(bytes);
        }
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
    out.raw(version.previous.empty() ? std::string(digest_bytes, '\0') : version.previous);
    out.number(version.number).number(version.commit).number(version.time);
    out.text(to_string(version.type.layout)).text(to_string(version.type.dtype));
    out.raw(encode_description(version)).number(version.whole).raw(version.changes);
    Sha256 digest;
    digest.add(out.take());
    return digest.finish();
}

}  // namespace eindb::storage

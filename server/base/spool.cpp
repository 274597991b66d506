#include "server/base/spool.h"

#include <algorithm>
#include <deque>
#include <span>

#include "core/memory/buffer_pool.h"

namespace eindb::server {
namespace {

class SpooledStream final : public ByteStream {
public:
    void append(std::string_view bytes) {
        pieces_.push_back(pool_.keep(std::as_bytes(std::span(bytes))));
        size_ += bytes.size();
    }

    Chunks next() override {
        constexpr std::size_t chunk_bytes = std::size_t{256} << 10U;
        while (!pieces_.empty() && offset_ == pieces_.front().size()) {
            pieces_.pop_front();
            offset_ = 0;
        }
        if (pieces_.empty()) return {};
        const std::size_t count = std::min(pieces_.front().size() - offset_, chunk_bytes);
        const Buffer buffer = allocate_buffer(count);
        pieces_.front().read(std::exchange(offset_, offset_ + count), {buffer.get(), count});
        return {Chunk{{reinterpret_cast<const char*>(buffer.get()), count}, buffer}};
    }

    std::optional<std::uint64_t> length() const override { return size_; }

private:
    /// A client may take its time, so the reply waits outside working memory.
    BufferPool pool_{BufferPool::Residence::never};
    std::deque<HeldBuffer> pieces_;
    std::uint64_t size_ = 0;
    std::size_t offset_ = 0;
};

}  // namespace

StreamPtr spool(ByteStream& stream) {
    std::string text;
    std::unique_ptr<SpooledStream> spooled;
    for (Chunks chunks = stream.next(); !chunks.empty(); chunks = stream.next()) {
        for (const Chunk& chunk : chunks) {
            text += chunk.bytes;
            if (text.size() <= held_back_bytes) continue;
            if (!spooled) spooled = std::make_unique<SpooledStream>();
            spooled->append(text);
            text.clear();
        }
    }
    if (!spooled) return text_stream(std::move(text));
    spooled->append(text);
    return spooled;
}

}  // namespace eindb::server

#include "server/base/spool.h"

#include <algorithm>
#include <span>

#include "core/base/memory.h"
#include "core/tensor/spill.h"

namespace eindb::server {
namespace {

class SpilledStream final : public ByteStream {
public:
    void append(std::string_view bytes) {
        file_->write(size_, std::as_bytes(std::span(bytes)));
        size_ += bytes.size();
    }

    Chunks next() override {
        constexpr std::uint64_t piece_bytes = std::uint64_t{256} << 10U;
        const std::size_t count = std::min(size_ - position_, piece_bytes);
        if (count == 0) return {};
        const Buffer buffer = allocate_buffer(count);
        file_->read(position_, {buffer.get(), count});
        position_ += count;
        return {Chunk{{reinterpret_cast<const char*>(buffer.get()), count}, buffer}};
    }

    std::optional<std::uint64_t> length() const override { return size_; }

private:
    std::unique_ptr<SpillFile> file_ = create_spill_file();
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
};

}  // namespace

StreamPtr spool(ByteStream& stream) {
    std::string text;
    std::unique_ptr<SpilledStream> spilled;
    for (Chunks chunks = stream.next(); !chunks.empty(); chunks = stream.next()) {
        for (const Chunk& chunk : chunks) {
            if (text.size() + chunk.bytes.size() <= held_back_bytes) {
                text += chunk.bytes;
                continue;
            }
            if (!spilled) spilled = std::make_unique<SpilledStream>();
            spilled->append(std::exchange(text, {}));
            spilled->append(chunk.bytes);
        }
    }
    if (!spilled) return text_stream(std::move(text));
    spilled->append(text);
    return spilled;
}

}  // namespace eindb::server

#include "protocol/formats/base/bytes.h"

#include <utility>

namespace eindb {
namespace {

class TextStream final : public ByteStream {
public:
    explicit TextStream(std::string text) : length_(text.size()), text_(std::move(text)) {}

    Chunks next() override {
        if (text_.empty()) return {};
        return {Chunk::of(std::exchange(text_, {}))};
    }
    std::optional<std::uint64_t> length() const override { return length_; }

private:
    std::uint64_t length_;
    std::string text_;
};

class JoinedStream final : public ByteStream {
public:
    explicit JoinedStream(std::vector<StreamPtr> parts) : parts_(std::move(parts)) {
        for (const StreamPtr& part : parts_) {
            const auto length = part->length();
            length_ = length && length_ ? std::optional(*length_ + *length) : std::nullopt;
        }
    }

    Chunks next() override {
        for (; current_ < parts_.size(); parts_[current_++].reset()) {
            if (Chunks chunks = parts_[current_]->next(); !chunks.empty()) return chunks;
        }
        return {};
    }
    std::optional<std::uint64_t> length() const override { return length_; }

private:
    std::vector<StreamPtr> parts_;
    std::size_t current_ = 0;
    std::optional<std::uint64_t> length_ = 0;
};

}  // namespace

std::string_view MemorySource::next() { return std::exchange(bytes_, {}); }

Chunk Chunk::of(std::string text) {
    auto owner = std::make_shared<const std::string>(std::move(text));
    return {*owner, owner};
}

StreamPtr text_stream(std::string text) { return std::make_unique<TextStream>(std::move(text)); }

StreamPtr join_streams(std::vector<StreamPtr> parts) {
    return std::make_unique<JoinedStream>(std::move(parts));
}

StreamPtr with_prefix(std::string prefix, StreamPtr rest) {
    std::vector<StreamPtr> parts;
    parts.push_back(text_stream(std::move(prefix)));
    parts.push_back(std::move(rest));
    return join_streams(std::move(parts));
}

std::string read_to_end(ByteStream& stream) {
    std::string text;
    for (Chunks chunks = stream.next(); !chunks.empty(); chunks = stream.next()) {
        for (const Chunk& chunk : chunks) text += chunk.bytes;
    }
    return text;
}

}  // namespace eindb

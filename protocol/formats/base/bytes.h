#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eindb {

/// Bytes that arrive once, such as a request's body. Readers pull from it on one thread.
class ByteSource {
public:
    virtual ~ByteSource() = default;
    /// Waits for more bytes, which stay valid until the next call. Empty at the end, and ever
    /// after. Throws if the sender went away first, so that a cut body is never taken as whole.
    virtual std::string_view next() = 0;
};

/// A source over text that outlives it.
class MemorySource final : public ByteSource {
public:
    explicit MemorySource(std::string_view bytes) : bytes_(bytes) {}
    std::string_view next() override;

private:
    std::string_view bytes_;
};

/// Some bytes, not empty, and whatever keeps them alive.
struct Chunk {
    std::string_view bytes;
    std::shared_ptr<const void> owner;

    static Chunk of(std::string text);
};

using Chunks = std::vector<Chunk>;

/// Bytes that are made on demand, such as a reply. Calls may come from any thread, one at a time,
/// and no thread is busy between them.
class ByteStream {
public:
    virtual ~ByteStream() = default;
    /// Computes and encodes the next few MiB at most. Empty at the end, and ever after.
    virtual Chunks next() = 0;
    /// The length of the whole stream, where it is known in advance.
    virtual std::optional<std::uint64_t> length() const { return std::nullopt; }
};

using StreamPtr = std::unique_ptr<ByteStream>;

StreamPtr text_stream(std::string text);

/// One stream after another.
StreamPtr join_streams(std::vector<StreamPtr> parts);
StreamPtr with_prefix(std::string prefix, StreamPtr rest);

/// All that is left of a stream that is known to be short.
std::string read_to_end(ByteStream& stream);

}  // namespace eindb

#pragma once

// A stream is a series of frames. Each has a checksum of its payload, and one of its header that
// also covers all headers before it, so that no frame can be lost, repeated or moved unnoticed.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace eindb::storage {

/// The numbers are stored in archives and never change.
enum class FrameKind : std::uint8_t {
    head = 1,
    name = 2,
    row = 3,
    tensor = 4,
    table = 5,
    slot = 6,
    old_slot = 7,
    block = 8,
    page = 9,
    end = 10,
};

struct Frame {
    FrameKind kind;
    std::string_view payload;
    std::uint64_t checksum;
};

/// Throws `corrupt_data`.
[[noreturn]] void refuse_stream(std::string_view reason);

class FrameWriter {
public:
    void add(FrameKind kind, std::string_view payload);
    /// For a payload whose checksum is known. Fill the result before the next call.
    std::span<std::byte> add_unfilled(FrameKind kind, std::size_t length, std::uint64_t sum);

    /// The frames since the last `clear`.
    std::string_view bytes() const { return bytes_; }
    void clear() { bytes_.clear(); }

private:
    std::string bytes_;
    std::uint64_t link_ = 0;
};

/// Takes bytes in pieces of any size, and holds no more than one frame.
class FrameReader {
public:
    /// Gives `take` each frame that is now whole and sound. Throws `corrupt_data`.
    void read(std::string_view bytes, const std::function<void(const Frame&)>& take);
    bool is_between_frames() const { return !has_header_ && partial_.empty(); }

private:
    void read_header(std::string_view header);

    std::string partial_;
    bool has_header_ = false;
    FrameKind kind_ = FrameKind::end;
    std::uint32_t length_ = 0;
    std::uint64_t checksum_ = 0;
    std::uint64_t link_ = 0;
};

}  // namespace eindb::storage

#include "storage/replication/frames.h"

#include <algorithm>
#include <cstring>

#include "storage/base/coding.h"

namespace eindb::storage {
namespace {

/// The kind, the payload's length and its checksum; and then the link.
constexpr std::size_t frame_fields_bytes = 13;
constexpr std::size_t frame_header_bytes = frame_fields_bytes + 8;
/// Above the longest block, and the longest row.
constexpr std::uint32_t longest_frame_payload = 128U << 20U;

std::uint64_t next_link(std::uint64_t link, std::string_view fields) {
    return checksum(bytes_of(Encoder().number(link).raw(fields).take()));
}

}  // namespace

void refuse_stream(std::string_view reason) {
    fail(ErrorCode::corrupt_data, "the stream of changes is damaged: {}", reason);
}

void FrameWriter::add(FrameKind kind, std::string_view payload) {
    const auto place = add_unfilled(kind, payload.size(), checksum(bytes_of(payload)));
    if (!payload.empty()) std::memcpy(place.data(), payload.data(), payload.size());
}

std::span<std::byte> FrameWriter::add_unfilled(FrameKind kind, std::size_t length,
                                               std::uint64_t sum) {
    ensure(length <= longest_frame_payload, "a row or a blob fits in a frame");
    const std::string fields =
        Encoder().number(kind).number(static_cast<std::uint32_t>(length)).number(sum).take();
    link_ = next_link(link_, fields);
    bytes_.append(fields).append(Encoder().number(link_).take()).append(length, '\0');
    return std::as_writable_bytes(std::span(bytes_)).last(length);
}

void FrameReader::read(std::string_view bytes, const std::function<void(const Frame&)>& take) {
    while (true) {
        const std::size_t needed = has_header_ ? length_ : frame_header_bytes;
        std::string_view part = bytes.substr(0, needed - partial_.size());
        bytes.remove_prefix(part.size());
        if (part.size() < needed) {
            partial_ += part;
            if (partial_.size() < needed) return;
            part = partial_;
        }
        if (!has_header_) {
            read_header(part);
        } else if (checksum(bytes_of(part)) == checksum_) {
            take({kind_, part, checksum_});
        } else {
            refuse_stream("a frame does not match its checksum");
        }
        has_header_ = !has_header_;
        partial_.clear();
    }
}

void FrameReader::read_header(std::string_view header) {
    Decoder in(header);
    kind_ = in.number<FrameKind>();
    length_ = in.number<std::uint32_t>();
    checksum_ = in.number<std::uint64_t>();
    link_ = next_link(link_, header.substr(0, frame_fields_bytes));
    if (in.number<std::uint64_t>() != link_)
        refuse_stream("a frame's header does not match its checksum");
    if (length_ > longest_frame_payload) refuse_stream("a frame is too long");
}

}  // namespace eindb::storage

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "protocol/formats/base/bytes.h"

namespace eindb::server {

/// Reads `multipart/form-data` (RFC 7578) as it arrives. As a source, it gives the current part.
class MultipartReader final : public ByteSource {
public:
    struct Part {
        std::string name;
        std::optional<std::string> file_name;
        std::string content_type;
    };

    /// Takes the boundary from the body's `content_type`. Every call may throw `bad_request`.
    MultipartReader(ByteSource& body, std::string_view content_type);

    /// Skips the rest of the current part. Empty after the last one.
    std::optional<Part> next_part();

    std::string_view next() override;

private:
    std::string_view unread() const { return std::string_view(buffer_).substr(position_); }
    void fill();
    std::string take_line();

    ByteSource* body_;
    std::string delimiter_;
    /// Begins with a line end, so that the first delimiter looks like the others.
    std::string buffer_ = "\r\n";
    std::size_t position_ = 0;
    bool part_has_ended_ = false;
};

}  // namespace eindb::server

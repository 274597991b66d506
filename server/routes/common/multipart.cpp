#include "server/routes/common/multipart.h"

#include <algorithm>

#include "core/base/error.h"
#include "server/base/text.h"

namespace eindb::server {
namespace {

constexpr std::size_t max_part_line = 8192;
constexpr std::size_t max_boundary = 70;

}  // namespace

MultipartReader::MultipartReader(ByteSource& body, std::string_view content_type) : body_(&body) {
    const std::string boundary = header_parameter(content_type, "boundary").value_or("");
    if (boundary.empty() || boundary.size() > max_boundary) {
        fail(ErrorCode::bad_request,
             "a multipart Content-Type needs a boundary of 1 to {} characters", max_boundary);
    }
    delimiter_ = "\r\n--" + boundary;
}

std::optional<MultipartReader::Part> MultipartReader::next_part() {
    while (!part_has_ended_) next();
    while (unread().size() < 2) fill();
    if (unread().starts_with("--")) return std::nullopt;
    if (!trim(take_line()).empty()) {
        fail(ErrorCode::bad_request, "the multipart boundary also occurs inside a part");
    }

    Part part;
    for (std::string line = take_line(); !line.empty(); line = take_line()) {
        if (starts_with_ignoring_case(line, "Content-Disposition:")) {
            part.name = header_parameter(line, "name").value_or("");
            part.file_name = header_parameter(line, "filename");
        } else if (starts_with_ignoring_case(line, "Content-Type:")) {
            part.content_type = trim(std::string_view(line).substr(line.find(':') + 1));
        }
    }
    if (part.name.empty()) fail(ErrorCode::bad_request, "a part of the multipart body has no name");
    part_has_ended_ = false;
    return part;
}

std::string_view MultipartReader::next() {
    while (!part_has_ended_) {
        const std::string_view text = unread();
        if (const std::size_t end = text.find(delimiter_); end != std::string_view::npos) {
            position_ += end + delimiter_.size();
            part_has_ended_ = true;
            return text.substr(0, end);
        }
        // The tail is kept back, since it may be the start of a delimiter.
        if (text.size() > delimiter_.size()) {
            position_ += text.size() - delimiter_.size();
            return text.substr(0, text.size() - delimiter_.size());
        }
        fill();
    }
    return {};
}

void MultipartReader::fill() {
    const std::string_view more = body_->next();
    if (more.empty()) {
        fail(ErrorCode::bad_request, "the multipart body ends before its closing boundary");
    }
    buffer_.erase(0, std::exchange(position_, 0));
    buffer_ += more;
}

std::string MultipartReader::take_line() {
    while (unread().find("\r\n") == std::string_view::npos) {
        if (unread().size() > max_part_line) {
            fail(ErrorCode::bad_request, "a header line of a part passes {} bytes", max_part_line);
        }
        fill();
    }
    std::string line(unread().substr(0, unread().find("\r\n")));
    position_ += line.size() + 2;
    return line;
}

}  // namespace eindb::server

#include "protocol/formats/io/input.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/job.h"
#include "core/base/utf8.h"

namespace eindb {

std::string_view Input::pull() {
    check_job();
    return rest_.empty() ? source_->next() : std::exchange(rest_, {});
}

std::string_view Input::peek(std::size_t count) {
    if (window_.empty()) {
        window_ = pull();
        window_is_joined_ = false;
    }
    if (window_.size() >= count || window_.empty()) return window_.substr(0, count);

    if (window_is_joined_) {
        joined_.erase(0, joined_.size() - window_.size());
    } else {
        joined_.assign(window_);
    }
    while (joined_.size() < count) {
        const std::string_view piece = pull();
        if (piece.empty()) break;
        const std::size_t wanted = std::min(piece.size(), count - joined_.size());
        joined_.append(piece.substr(0, wanted));
        rest_ = piece.substr(wanted);
    }
    window_is_joined_ = true;
    return window_ = joined_;
}

std::string_view Input::take(std::uint64_t limit) {
    peek(1);
    const std::string_view taken = window_.substr(0, limit);
    skip(taken.size());
    return taken;
}

std::string_view Input::take_exactly(std::size_t count, std::string_view what) {
    const std::string_view taken = peek(count);
    if (taken.size() < count) {
        fail(ErrorCode::bad_request, "the file is cut short: it ends inside {}", what);
    }
    skip(count);
    return taken;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t longest = 40;
    std::size_t length = std::min(text.size(), longest);
    while (length > 0 && length < text.size() && !starts_character(text[length])) --length;
    const std::string_view shown = text.substr(0, length);
    const bool is_readable = is_utf8(shown);

    std::string quoted = "'";
    for (const char c : shown) {
        const auto byte = static_cast<unsigned char>(c);
        const bool is_plain = byte < 0x80 ? byte >= 0x20 && byte != 0x7F : is_readable;
        quoted += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
    }
    // It would look like the space that was expected.
    for (std::size_t at = 0; (at = quoted.find("\u00A0", at)) != std::string::npos;)
        quoted.replace(at, 2, "\\u00a0");
    return quoted + (length < text.size() ? "...'" : "'");
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

std::string_view trim_blanks(std::string_view text) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

}  // namespace eindb

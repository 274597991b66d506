#include <charconv>

#include "core/base/error.h"
#include "storage/base/coding.h"
#include "storage/replication/replication.h"

namespace eindb::storage {
namespace {

/// Takes a number, and the dot after it unless that is the end, off the front of `text`.
template <class Number>
bool take_number(std::string_view& text, Number& number, int base) {
    const auto [end, problem] =
        std::from_chars(text.data(), text.data() + text.size(), number, base);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    if (problem != std::errc() || (!text.empty() && !text.starts_with('.'))) return false;
    text.remove_prefix(text.empty() ? 0 : 1);
    return true;
}

}  // namespace

std::string StreamPosition::to_text() const {
    return fmt::format("{:x}.{:x}.{}.{}.{}", database, term, commit, time, edition_floor);
}

StreamPosition StreamPosition::from_text(std::string_view text) {
    StreamPosition read;
    std::string_view rest = text;
    if (take_number(rest, read.database, 16) && take_number(rest, read.term, 16) &&
        take_number(rest, read.commit, 10) && take_number(rest, read.time, 10) &&
        take_number(rest, read.edition_floor, 10) && rest.empty() && read.time >= 0) {
        return read;
    }
    fail(ErrorCode::bad_request, "'{:.200}' is not a position in a database's history", text);
}

std::string Bookmark::to_text() const { return target.to_text() + '.' + to_hex(key); }

Bookmark Bookmark::from_text(std::string_view text) {
    const std::size_t dot = text.rfind('.');
    Bookmark read{StreamPosition::from_text(text.substr(0, dot)), {}};
    for (std::size_t at = dot + 1; at < text.size(); at += 2) {
        std::string_view digits = text.substr(at, 2);
        std::uint8_t byte = 0;
        if (digits.size() < 2 || !take_number(digits, byte, 16))
            fail(ErrorCode::bad_request, "'{:.200}' is not a bookmark", text);
        read.key += static_cast<char>(byte);
    }
    return read;
}

}  // namespace eindb::storage

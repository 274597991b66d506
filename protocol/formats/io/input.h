#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/formats/base/bytes.h"

namespace eindb {

/// A source that can be looked into before it is read. It copies only to join pieces for `peek`.
/// Every view that it gives lasts until the next call of `peek`, `take` or `next`.
class Input final : public ByteSource {
public:
    explicit Input(ByteSource& source) : source_(&source) {}
    Input(const Input&) = delete;
    Input& operator=(const Input&) = delete;

    /// The next `count` bytes, or all that are left, without consuming them.
    std::string_view peek(std::size_t count);
    /// Consumes bytes that `peek` has shown.
    void skip(std::size_t count) { window_.remove_prefix(count); }

    /// Consumes whatever is at hand, up to `limit` bytes. Empty only at the end.
    std::string_view take(std::uint64_t limit);
    std::string_view next() override { return take(UINT64_MAX); }

    /// Consumes exactly `count` bytes. Throws `bad_request` if the file ends inside `what`.
    std::string_view take_exactly(std::size_t count, std::string_view what);

    bool at_end() { return peek(1).empty(); }

private:
    std::string_view pull();

    ByteSource* source_;
    std::string_view window_;  ///< The next bytes: in `joined_`, or in the source's own memory.
    std::string_view rest_;    ///< What follows the window in the source's latest piece.
    std::string joined_;
    bool window_is_joined_ = false;
};

/// Part of a file for a message: quoted, cut short, and with odd bytes escaped.
std::string excerpt(std::string_view text);

/// With its ASCII letters in lower case.
std::string lower_case(std::string_view text);

/// Without the spaces and tabs at either end.
std::string_view trim_blanks(std::string_view text);

}  // namespace eindb

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "protocol/formats/io/input.h"

namespace eindb {

/// `text` if it is UTF-8, and otherwise what it says in Windows-1252, as spreadsheets save it.
std::string to_utf8(std::string_view text);

/// Consumes a byte-order mark. If that announces UTF-16 or UTF-32, the result gives the rest of
/// `input` as UTF-8; otherwise it is null.
std::unique_ptr<ByteSource> transcode(Input& input);

}  // namespace eindb

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/formats/base/bytes.h"
#include "protocol/formats/io/spool.h"

namespace eindb {

/// Goes through the files of a zip archive, stored or deflated. As a source it gives the current
/// file, and checks its CRC at the end.
class ZipReader : public ByteSource {
public:
    /// `archive` outlives the reader, and serves one at a time.
    static std::unique_ptr<ZipReader> open(Spool& archive);

    /// Moves to the next file and gives its name; nothing after the last.
    virtual std::optional<std::string> next_file() = 0;
    /// That of the whole archive.
    virtual const std::string& comment() const = 0;
};

struct ZipFile {
    std::string name;
    std::uint64_t length;
    StreamPtr content;
};

/// An archive without compression, which would be slower than most networks. The comment has under
/// 64 KiB.
StreamPtr zip_stream(std::vector<ZipFile> files, std::string comment = "");

}  // namespace eindb

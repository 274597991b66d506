#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace eindb::cli {

/// What the commands need to know of one of the server's formats.
struct FileFormat {
    std::string name;
    bool is_text = false;
    bool has_url_ending = false;
    bool is_read = false;
    bool is_written = false;
    bool holds_named_tensors = false;
};

class FileFormats {
public:
    FileFormats() = default;
    explicit FileFormats(std::vector<FileFormat> formats);

    /// By name, in any case; null if there is none.
    const FileFormat* find(std::string_view name) const;
    /// The format that a file's ending names; null if it names none.
    const FileFormat* of_file(std::string_view path) const;

    /// Whether a URL can name this tensor. The server would take "a.npy" to mean "a".
    bool is_addressable(std::string_view name) const;

    /// "json, npy or csv": the formats that have `ability`.
    std::string list(bool FileFormat::* ability) const;

private:
    std::vector<FileFormat> formats_;
};

}  // namespace eindb::cli

#pragma once

// The two ends of a transfer. The path "-" means standard input or output.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "clients/cli/terminal/signals.h"

namespace eindb::cli {

class InputFile {
public:
    explicit InputFile(std::string path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    /// Unknown for a pipe.
    std::optional<std::uint64_t> size() const;
    /// Returns 0 at the end.
    std::size_t read(std::span<char> buffer);
    std::string read_all();
    /// Goes back to where it was when opened; false for a pipe.
    bool rewind();

private:
    std::string path_;
    int descriptor_;
    std::int64_t start_ = 0;
};

/// A regular file appears whole, at `finish`, or not at all; whatever was there stays until then.
class OutputFile {
public:
    explicit OutputFile(std::string path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    bool is_terminal() const;
    void write(std::string_view bytes);
    void finish();

private:
    /// Lets the destructor run on Ctrl-C.
    SignalTrap trap_;
    std::string path_;
    /// Empty when writing straight to `path_`.
    std::string draft_;
    int descriptor_ = -1;
};

}  // namespace eindb::cli

#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/shape.h"
#include "protocol/formats/io/input.h"

namespace eindb {

/// A fault at a place in the text that a `TextScanner` is showing. `TextScanner::run` adds line and
/// column.
class Misread : public Error {
public:
    Misread(const char* at, ErrorCode code, const std::string& message)
        : Error(code, message), at_(at) {}

    const char* at() const { return at_; }

private:
    const char* at_;
};

template <class... Args>
[[noreturn]] void misread(const char* at, ErrorCode code, fmt::format_string<const Args&...> format,
                          const Args&... args) {
    throw Misread(at, code, fmt::vformat(format, fmt::make_format_args(args...)));
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr const char* end_of(std::string_view text) { return text.data() + text.size(); }

/// Removes the first line from `text`, with its LF, CRLF or CR, and returns it without.
std::string_view take_line(std::string_view& text);

/// The most bytes that a line or a value may have.
inline constexpr std::size_t longest_record = 32U << 20U;

/// The length of the longest start of `text` that can be parsed alone; 0 if there is none.
using RecordCut = std::function<std::size_t(std::string_view text)>;

/// The `RecordCut` of formats with one record on each line.
std::size_t whole_lines(std::string_view text);

/// Text that knows its line and column.
class TextScanner {
public:
    explicit TextScanner(Input& input, Position start = {}) : input_(&input), position_(start) {}

    /// As in `Input`.
    std::string_view peek(std::size_t count) { return shown_ = input_->peek(count); }
    void skip_to(const char* place);
    Position position() const { return position_; }
    /// The line of a place in what `peek` gave.
    Index line_at(const char* place) const;

    /// The next whole records, about `size` bytes of them, or more if one is longer.
    std::string_view peek_records(std::size_t size, const RecordCut& cut);

    /// The next line without its end; nothing after the last.
    std::optional<std::string_view> peek_line();
    /// Consumes what `peek_line` gave, and its end.
    void skip_line(std::string_view line);

    /// Calls `read`, and turns a `Misread` into an `Error` that says where.
    template <class Read>
    auto run(const Read& read) {
        try {
            return read();
        } catch (const Misread& fault) {
            throw_located(fault);
        }
    }

    /// Cuts the text into pieces, calls `parse(piece)` on them in parallel, and then `use(result)`
    /// in order. That returns null to go on, or the place in its piece at which to stop.
    template <class Parse, class Use>
    void parse_pieces(const RecordCut& cut, const Parse& parse, const Use& use) {
        for (auto pieces = peek_pieces(cut); !pieces.empty(); pieces = peek_pieces(cut)) {
            std::vector<std::optional<decltype(parse(pieces[0]))>> results(pieces.size());
            const char* stop = parse_and_use(
                std::ssize(pieces), [&](Index i) { results[i].emplace(parse(pieces[i])); },
                [&](Index i) -> const char* { return use(*results[i]); });
            if (stop != nullptr) return skip_to(stop);
            skip_to(end_of(pieces.back()));
        }
    }

private:
    std::vector<std::string_view> peek_pieces(const RecordCut& cut);
    static const char* parse_and_use(Index count, const std::function<void(Index)>& parse,
                                     const std::function<const char*(Index)>& use);
    [[noreturn]] void throw_located(const Misread& fault);

    Input* input_;
    std::string_view shown_;  ///< What `peek` gave, less what has been skipped since.
    Position position_;
    bool after_return_ = false;
};

}  // namespace eindb

#include "protocol/formats/text/scanner.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <thread>

#include "core/base/parallel.h"

namespace eindb {
namespace {

constexpr std::size_t piece_bytes = 128U << 10U;

/// Counts LF, CRLF and CR alike. `after_return` says whether a CR came just before `text`.
Index count_line_ends(std::string_view text, bool after_return) {
    const auto ends_line = [](bool follows_return, char c) {
        return static_cast<int>(c == '\r') |
               (static_cast<int>(c == '\n') & static_cast<int>(!follows_return));
    };
    Index count = ends_line(after_return, text[0]);
    std::size_t i = 1;
    // Compilers vectorise a run of fixed length without branches.
    for (constexpr std::size_t run = 128; i + run <= text.size(); i += run) {
        const char* before = text.data() + i - 1;
        std::uint8_t in_run = 0;
        for (std::size_t j = 0; j < run; ++j) in_run += ends_line(before[j] == '\r', before[j + 1]);
        count += in_run;
    }
    for (; i < text.size(); ++i) count += ends_line(text[i - 1] == '\r', text[i]);
    return count;
}

}  // namespace

std::string_view take_line(std::string_view& text) {
    const std::string_view line(text.begin(), std::find_if(text.begin(), text.end(), is_line_end));
    text.remove_prefix(line.size());
    if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
    return line;
}

std::size_t whole_lines(std::string_view text) {
    return text.rend() - std::find_if(text.rbegin(), text.rend(), is_line_end);
}

void TextScanner::skip_to(const char* place) {
    const std::string_view skipped(shown_.data(), place);
    if (skipped.empty()) return;
    const Index lines = count_line_ends(skipped, after_return_);
    if (lines > 0 || is_line_end(skipped[0])) {
        position_ = {position_.line + lines, Index(skipped.size() - whole_lines(skipped)) + 1};
    } else {
        position_.column += std::ssize(skipped);
    }
    after_return_ = skipped.back() == '\r';
    shown_.remove_prefix(skipped.size());
    input_->skip(skipped.size());
}

Index TextScanner::line_at(const char* place) const {
    const std::string_view before(shown_.data(), place);
    return position_.line + (before.empty() ? 0 : count_line_ends(before, after_return_));
}

std::string_view TextScanner::peek_records(std::size_t size, const RecordCut& cut) {
    for (;; size *= 2) {
        const std::string_view text = peek(size);
        if (text.size() < size) return text;
        if (const std::size_t length = cut(text); length > 0) return text.substr(0, length);
        if (size >= longest_record) {
            misread(text.data(), ErrorCode::too_large,
                    "a line or value is longer than {} MiB; a binary format has no such limit",
                    longest_record >> 20U);
        }
    }
}

std::vector<std::string_view> TextScanner::peek_pieces(const RecordCut& cut) {
    const Index wanted = std::min<Index>(8 * thread_count(), 32);
    std::string_view text = peek_records(wanted * piece_bytes, cut);
    std::vector<std::string_view> pieces;
    for (std::size_t size = piece_bytes; !text.empty();) {
        const std::size_t length = text.size() <= size ? text.size() : cut(text.substr(0, size));
        size = length == 0 ? size * 2 : piece_bytes;
        if (length > 0) pieces.push_back(text.substr(0, length));
        text.remove_prefix(length);
    }
    return pieces;
}

const char* TextScanner::parse_and_use(Index count, const std::function<void(Index)>& parse,
                                       const std::function<const char*(Index)>& use) {
    std::vector<std::atomic<bool>> is_parsed(count);
    // Faults wait their turn, so that the one reported is the first in the text.
    std::vector<std::exception_ptr> faults(count);
    Index next = 0;
    const char* stop = nullptr;
    const auto use_parsed = [&] {
        for (; stop == nullptr && next < count && is_parsed[next]; ++next) {
            if (faults[next]) std::rethrow_exception(faults[next]);
            stop = use(next);
        }
    };
    // This thread stores the first pieces while the others still parse the rest.
    const std::thread::id caller = std::this_thread::get_id();
    parallel_for(count, [&](Index i) {
        try {
            parse(i);
        } catch (...) {
            faults[i] = std::current_exception();
        }
        is_parsed[i] = true;
        if (std::this_thread::get_id() == caller) use_parsed();
    });
    use_parsed();
    return stop;
}

std::optional<std::string_view> TextScanner::peek_line() {
    if (after_return_ && peek(1) == "\n") skip_to(end_of(shown_));
    std::string_view text = peek_records(256, whole_lines);
    if (text.empty()) return std::nullopt;
    return take_line(text);
}

void TextScanner::skip_line(std::string_view line) {
    skip_to(end_of(line));
    skip_to(end_of(peek(1)));
}

void TextScanner::throw_located(const Misread& fault) {
    const std::less<> before;
    if (!before(fault.at(), shown_.data()) && !before(end_of(shown_), fault.at())) {
        skip_to(fault.at());
    }
    throw Error(
        fault.code(),
        fmt::format("line {}, column {}: {}", position_.line, position_.column, fault.what()),
        position_);
}

}  // namespace eindb

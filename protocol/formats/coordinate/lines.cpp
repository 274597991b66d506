#include "protocol/formats/coordinate/lines.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "protocol/formats/text/encoder.h"
#include "protocol/formats/text/value_buffer.h"

namespace eindb {
namespace {

constexpr bool starts_comment(char c) { return c == '%' || c == '#'; }
constexpr bool ends_word(char c) { return is_blank(c) || is_line_end(c); }

class LineParser {
public:
    LineParser(std::string_view text, const LineFormat& format)
        : at_(text.data()),
          end_(end_of(text)),
          format_(format),
          values_(format.dtype, text.size() / 16) {
        coordinates_.reserve(text.size() / 16 * format.bounds.size());
    }

    Entries parse() {
        while (at_ != end_) {
            if (has_word()) parse_entry();
            while (at_ != end_ && !is_line_end(*at_)) ++at_;
            if (at_ != end_) ++at_;
        }
        return to_entries(coordinates_, format_.bounds.size(), values_.elements());
    }

private:
    /// Skips blanks, and says whether the line goes on.
    bool has_word() {
        while (at_ != end_ && is_blank(*at_)) ++at_;
        return at_ != end_ && !is_line_end(*at_) && !starts_comment(*at_);
    }
    bool is_whole_word(const char* stop) const { return stop == end_ || ends_word(*stop); }
    std::string_view word() const { return {at_, std::find_if(at_, end_, ends_word)}; }

    void parse_entry() {
        const char* line = at_;
        for (const Index extent : format_.bounds) {
            if (!has_word()) refuse_count(line);
            coordinates_.push_back(parse_index(extent));
        }
        for (std::size_t i = 0; i < format_.numbers; ++i) {
            if (!has_word()) refuse_count(line);
            parse_value();
        }
        if (format_.numbers == 0) values_.add(true);
        if (has_word()) refuse_count(line);
    }

    Index parse_index(Index extent) {
        std::uint64_t index = 0;
        const char* stop = parse_digits(at_, end_, index);
        if (!is_whole_word(stop)) [[unlikely]] {
            // NumPy's savetxt writes even indices as floats.
            double value = 0;
            stop = std::from_chars(at_, end_, value).ptr;
            if (!is_whole_word(stop) || value != std::trunc(value)) {
                misread(at_, ErrorCode::bad_request, "expected an index, but found {}",
                        excerpt(word()));
            }
            index = value >= 1 && value < 0x1p53 ? static_cast<std::uint64_t>(value) : 0;
        }
        if (index == 0 || index > static_cast<std::uint64_t>(extent)) {
            misread(at_, ErrorCode::index_error,
                    "the index {} is out of range: indices run from 1 to {}", excerpt(word()),
                    extent);
        }
        at_ = stop;
        return static_cast<Index>(index - 1);
    }

    void parse_value() {
        const char* stop = values_.parse(at_, end_);
        if (stop == nullptr || !is_whole_word(stop)) [[unlikely]] {
            if (stop != nullptr) values_.undo();
            // Fortran marks the exponent of a double with D.
            std::string respelled = lower_case(word());
            std::ranges::replace(respelled, 'd', 'e');
            if (!values_.parse_respelled(respelled, at_)) {
                misread(at_, ErrorCode::bad_request, "expected a number, but found {}",
                        excerpt(word()));
            }
            stop = end_of(word());
        }
        at_ = stop;
    }

    [[noreturn]] void refuse_count(const char* line) const {
        std::string_view rest(line, end_);
        misread(line, ErrorCode::bad_request, "each entry has {} numbers, but this line has {}",
                format_.bounds.size() + format_.numbers, words_of(take_line(rest)).size());
    }

    const char* at_;
    const char* end_;
    const LineFormat& format_;
    ValueBuffer values_;
    std::vector<Index> coordinates_;
};

}  // namespace

void read_entry_lines(TextScanner& text, const LineFormat& format,
                      const std::function<void(const Entries&)>& use) {
    text.parse_pieces(
        whole_lines, [&](std::string_view lines) { return LineParser(lines, format).parse(); },
        [&](const Entries& entries) -> const char* {
            if (entries.count() > 0) use(entries);
            return nullptr;
        });
}

std::optional<std::string_view> peek_content_line(TextScanner& text) {
    while (const auto line = text.peek_line()) {
        const std::string_view content = trim_blanks(*line);
        if (!content.empty() && !starts_comment(content[0])) return line;
        text.skip_line(*line);
    }
    return std::nullopt;
}

std::vector<std::string_view> words_of(std::string_view line) {
    std::vector<std::string_view> words;
    for (line = trim_blanks(line); !line.empty() && !starts_comment(line[0]);
         line = trim_blanks(line)) {
        words.emplace_back(line.begin(), std::ranges::find_if(line, is_blank));
        line.remove_prefix(words.back().size());
    }
    return words;
}

StreamPtr entry_lines(const TensorPtr& tensor) {
    const std::size_t rank = tensor->is_sparse() ? tensor->rank() : 0;
    const std::size_t imaginary = is_complex(tensor->dtype()) ? item_size(tensor->dtype()) / 2 : 0;
    const PlainNumber number(tensor->dtype());
    const auto print = [=](char*& end, const Items& items) {
        char* out = end;
        for (Index i = 0; i < items.count(); ++i) {
            for (std::size_t axis = 0; axis < rank; ++axis) {
                out = put(put_index(out, items.entries.axis(axis)[i] + 1), " ");
            }
            out = number(out, items.value(i));
            if (imaginary != 0) out = number(put(out, " "), items.value(i) + imaginary);
            *out++ = '\n';
        }
        end = out;
        return items.count();
    };
    return std::make_unique<TextEncoder>(tensor, (rank + 2) * (max_number_length + 1), print);
}

}  // namespace eindb

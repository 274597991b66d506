#include <algorithm>

#include "core/base/job.h"
#include "core/base/utf8.h"
#include "protocol/formats/json/arrays.h"
#include "protocol/formats/json/nesting.h"
#include "protocol/formats/json/syntax.h"
#include "protocol/formats/text/text_sink.h"

namespace eindb::json {
namespace {

/// Reads strings or times in one pass, since a comma or a bracket may lie inside a string.
class TextArrayReader {
public:
    TextArrayReader(TextScanner& text, DType dtype) : text_(text), dtype_(dtype), sink_(dtype) {}

    /// Gives the shape in which the values were nested.
    const Shape& read() {
        for (;;) {
            bool is_empty_array = false;
            while (next() == '[') {
                nesting_.open(at_++);
                is_empty_array = next() == ']';
            }
            if (!is_empty_array) read_value();
            while (nesting_.is_open() && next() == ']') nesting_.close(at_++);
            if (!nesting_.is_open()) break;
            if (next() != ',') unexpected(at_, end_, "',' or ']'");
            ++at_;
        }
        text_.skip_to(at_);
        return nesting_.shape();
    }

    const TextSink& sink() const { return sink_; }

private:
    /// Each byte of a string may be spelled in six.
    static constexpr std::ptrdiff_t longest_value = 6 * max_string_bytes + 2;

    /// Skips space, and shows the next character, with room for a value; 0 at the end.
    char next() {
        for (at_ = skip_space(at_, end_); end_ - at_ < longest_value && !sees_end_;) {
            constexpr std::size_t window = 256U << 10U;
            check_job();
            if (at_ != nullptr) text_.skip_to(at_);
            const std::string_view some = text_.peek(window);
            sees_end_ = some.size() < window;
            end_ = end_of(some);
            at_ = skip_space(some.data(), end_);
        }
        return at_ != end_ ? *at_ : '\0';
    }

    void read_value() {
        if (at_ != end_ && *at_ == '{') unexpected(at_, end_, expected());
        if (nesting_.is_open()) nesting_.add_values(1, at_);
        const std::string_view value = next_value();
        const bool is_quoted = value.starts_with('"');
        const bool is_gap = is_time(dtype_) && (value == "null" || value == "\"NaT\"");
        if (!is_gap && is_quoted == is_timedelta(dtype_)) {
            misread(at_, ErrorCode::type_error, "a value of {} is {}, not {}", to_string(dtype_),
                    expected(), excerpt(value));
        }
        try {
            if (is_gap || !is_quoted) {
                sink_.add(is_gap ? "" : value);
            } else if (is_plain(value)) {
                sink_.add(value.substr(1, value.size() - 2));
            } else {
                sink_.add(string_value(value, "a value"));
            }
        } catch (const Error& error) {
            throw Misread(at_, error.code(), error.what());
        }
        at_ = end_of(value);
    }

    std::string_view next_value() const {
        try {
            return any_value(at_, end_);
        } catch (const Misread& fault) {
            if (fault.at() != end_ || sees_end_) throw;
            misread(at_, ErrorCode::too_large, "a string has at most {} bytes", max_string_bytes);
        }
    }

    static bool is_plain(std::string_view quoted) {
        return std::ranges::none_of(quoted, [](unsigned char c) { return c < ' ' || c == '\\'; }) &&
               is_utf8(quoted);
    }

    std::string_view expected() const {
        if (is_string(dtype_)) return "a string";
        return is_datetime(dtype_) ? "ISO 8601 in a string, or null" : "a whole number, or null";
    }

    TextScanner& text_;
    DType dtype_;
    TextSink sink_;
    Nesting nesting_{"value"};
    const char* at_ = nullptr;
    const char* end_ = nullptr;
    bool sees_end_ = false;
};

}  // namespace

Expr read_texts(TextScanner& text, DType dtype, const std::optional<Shape>& shape,
                const DecodeOptions& options, Stager& stager) {
    TextArrayReader reader(text, dtype);
    const Shape& found = reader.read();
    validate_shape(found);
    check_fills(found, shape);
    return reader.sink().finish(shape.value_or(found), options, stager);
}

}  // namespace eindb::json

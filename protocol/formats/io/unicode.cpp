#include "protocol/formats/io/unicode.h"

#include <iconv.h>

#include <array>
#include <cstdint>

#include "core/base/error.h"
#include "core/base/utf8.h"

namespace eindb {
namespace {

/// Converts from one encoding to UTF-8.
class Converter {
public:
    explicit Converter(const char* encoding) : handle_(iconv_open("UTF-8", encoding)) {
        ensure(reinterpret_cast<std::intptr_t>(handle_) != -1, "iconv knows the encoding");
    }
    ~Converter() { iconv_close(handle_); }
    Converter(const Converter&) = delete;
    Converter& operator=(const Converter&) = delete;

    /// Appends to `out` up to the first broken character, and returns the bytes consumed.
    std::size_t convert(std::string_view text, std::string& out) {
        constexpr std::size_t most_growth = 3;
        char* from = const_cast<char*>(text.data());
        std::size_t unread = text.size();
        std::size_t room = text.size() * most_growth;
        out.resize(out.size() + room);
        char* to = out.data() + out.size() - room;
        iconv(handle_, &from, &unread, &to, &room);
        out.resize(out.size() - room);
        return text.size() - unread;
    }

private:
    iconv_t handle_;
};

class TranscodedSource final : public ByteSource {
public:
    TranscodedSource(Input& input, const char* encoding)
        : input_(&input), encoding_(encoding), converter_(encoding) {}

    std::string_view next() override {
        constexpr std::size_t step = 128U << 10U;
        const std::string_view encoded = input_->peek(step);
        if (encoded.empty()) return {};
        text_.clear();
        input_->skip(converter_.convert(encoded, text_));
        if (text_.empty()) {
            fail(ErrorCode::bad_request, "the text is cut short or is not valid {}", encoding_);
        }
        return text_;
    }

private:
    Input* input_;
    const char* encoding_;
    Converter converter_;
    std::string text_;
};

}  // namespace

std::string to_utf8(std::string_view text) {
    if (is_utf8(text)) return std::string(text);
    Converter converter("WINDOWS-1252");
    std::string converted;
    while (true) {
        text.remove_prefix(converter.convert(text, converted));
        if (text.empty()) return converted;
        converted += "\uFFFD";
        text.remove_prefix(1);
    }
}

std::unique_ptr<ByteSource> transcode(Input& input) {
    struct Mark {
        std::string_view bytes;
        const char* encoding;
    };
    static constexpr std::array<Mark, 5> marks{{{"\xEF\xBB\xBF", nullptr},
                                                {{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                                                {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                                                {"\xFF\xFE", "UTF-16LE"},
                                                {"\xFE\xFF", "UTF-16BE"}}};
    for (const Mark& mark : marks) {
        if (input.peek(mark.bytes.size()) != mark.bytes) continue;
        input.skip(mark.bytes.size());
        if (mark.encoding == nullptr) break;
        return std::make_unique<TranscodedSource>(input, mark.encoding);
    }
    return nullptr;
}

}  // namespace eindb

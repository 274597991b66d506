#include "protocol/formats/binary/npy_strings.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/base/utf8.h"
#include "core/exec/scratch.h"
#include "core/tensor/traverse.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/text/encoder.h"
#include "protocol/formats/text/text_sink.h"

namespace eindb {
namespace {

/// Replaces `text` by what the element says.
void decode_string(std::string_view element, const NpyStrings& type, std::string& text) {
    const std::size_t used = element.find_last_not_of('\0') + 1;
    if (!type.is_unicode) {
        if (is_utf8(text.assign(element, 0, used))) return;
        fail(ErrorCode::type_error,
             "the npy file has the bytes {}, which are not UTF-8; decode them with "
             "np.strings.decode",
             excerpt(text));
    }
    text.clear();
    for (std::size_t at = 0; at < used; at += sizeof(char32_t)) {
        char32_t code = 0;
        std::memcpy(&code, element.data() + at, sizeof code);
        if (type.order == ByteOrder::big) code = __builtin_bswap32(code);
        if (!append_character(text, code)) {
            fail(ErrorCode::type_error, "the file has U+{:04X}, which is no character",
                 static_cast<std::uint32_t>(code));
        }
    }
}

/// Pads with zeros to `length` characters.
char* put_utf32(char* out, std::string_view text, std::size_t length) {
    char* end = out + length * sizeof(char32_t);
    while (!text.empty()) {
        const Character next = first_character(text);
        ensure(next.bytes > 0 && out != end, "a string is UTF-8, and no longer than the longest");
        std::memcpy(out, &next.code, sizeof next.code);
        out += sizeof next.code;
        text.remove_prefix(next.bytes);
    }
    std::fill(out, end, '\0');
    return end;
}

class Utf32Stream final : public ByteStream {
public:
    Utf32Stream(const DensePtr& strings, std::size_t length)
        : bytes_(checked_multiply(element_count(strings->shape()),
                                  static_cast<Index>(length * sizeof(char32_t)))),
          encoder_(strings, length * sizeof(char32_t),
                   [length, dtype = strings->dtype()](char*& out, const Items& items) {
                       for (Index i = 0; i < items.count(); ++i)
                           out = put_utf32(out, string_at(items.value(i), dtype), length);
                       return items.count();
                   }) {}

    Chunks next() override { return encoder_.next(); }
    std::optional<std::uint64_t> length() const override { return bytes_; }

private:
    std::uint64_t bytes_;
    TextEncoder encoder_;
};

}  // namespace

Expr read_npy_strings(Input& input, const NpyStrings& type, const Shape& shape,
                      const DecodeOptions& options, Stager& stager) {
    const std::size_t width = type.length * (type.is_unicode ? sizeof(char32_t) : 1);
    TextSink sink(string_dtype(0));
    std::string text;
    for (Index left = element_count(shape); left > 0; --left) {
        decode_string(input.take_exactly(width, "the file's strings"), type, text);
        sink.add(text);
    }
    return sink.finish(shape, options, stager);
}

Utf32Strings utf32_strings(const TensorPtr& tensor) {
    // The length comes first, so the strings are read twice.
    const DensePtr strings = dense_view(materialize(tensor));
    std::size_t longest = 1;
    for_each_string(strings, [&](std::string_view text) {
        if (text.size() > longest) longest = std::max(longest, character_count(text));
        return true;
    });
    return {longest, std::make_unique<Utf32Stream>(strings, longest)};
}

}  // namespace eindb

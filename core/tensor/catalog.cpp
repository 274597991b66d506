#include "core/tensor/catalog.h"

#include <array>

#include "core/base/error.h"

namespace eindb {
namespace {

/// In a URL these pick a format, now or in a later release.
constexpr std::array<std::string_view, 13> reserved_endings{
    ".json", ".npy", ".npz", ".csv",         ".tsv",   ".mtx",    ".tns",
    ".bin",  ".txt", ".png", ".safetensors", ".arrow", ".parquet"};

/// Takes one code point off the front of `text`, unless it is not well-formed UTF-8.
std::optional<char32_t> take_code_point(std::string_view& text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    const std::size_t length = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if ((lead >= 0x80 && lead < 0xC0) || lead > 0xF4 || length > text.size()) return std::nullopt;

    char32_t point = length == 1 ? lead : lead & (0x7FU >> length);
    for (const unsigned char next : text.substr(1, length - 1)) {
        if ((next & 0xC0U) != 0x80) return std::nullopt;
        point = point << 6U | (next & 0x3FU);
    }
    constexpr std::array<char32_t, 4> smallest{0, 0x80, 0x800, 0x10000};
    const bool is_surrogate = point >= 0xD800 && point < 0xE000;
    if (point < smallest[length - 1] || point > 0x10FFFF || is_surrogate) return std::nullopt;
    text.remove_prefix(length);
    return point;
}

}  // namespace

std::string_view to_string(Chain chain) { return chain == Chain::sync ? "sync" : "block"; }

Chain parse_chain(std::string_view name) {
    if (name == "sync") return Chain::sync;
    if (name == "block") return Chain::block;
    fail(ErrorCode::bad_request, "the chain is sync or block, not \"{}\"", name);
}

void validate_name(std::string_view name) {
    if (name.empty() || name.size() > 255) {
        fail(ErrorCode::bad_request, "a tensor's name has 1 to 255 bytes, not {}", name.size());
    }
    for (std::string_view rest = name; !rest.empty();) {
        const auto point = take_code_point(rest);
        if (!point) fail(ErrorCode::bad_request, "a tensor's name must be valid UTF-8");
        if (*point < 0x20 || (*point >= 0x7F && *point < 0xA0)) {
            fail(ErrorCode::bad_request,
                 "a tensor's name cannot hold the control character U+{:04X}",
                 static_cast<unsigned>(*point));
        }
    }
    if (name == "." || name == "..") {
        fail(ErrorCode::bad_request, "a tensor cannot be named \"{}\"", name);
    }
    for (const std::string_view ending : reserved_endings) {
        if (!name.ends_with(ending)) continue;
        fail(ErrorCode::bad_request,
             "a tensor cannot be named \"{}\": in a URL, the ending {} picks a format", name,
             ending);
    }
}

}  // namespace eindb

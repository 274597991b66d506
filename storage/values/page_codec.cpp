#include "storage/values/page_codec.h"

#include <algorithm>

#include "storage/base/coding.h"

namespace eindb::storage {

std::optional<std::string> compress_page(const PageBytes& page, Compression compression) {
    if (compression == Compression::none) return std::nullopt;
    const std::span<const std::byte> bytes = page.bytes.span();
    const std::span<const std::byte> bases = bytes.last(page.rank * sizeof(Index));
    const auto value_bytes = static_cast<std::size_t>(byte_count(page.dtype, {page.entries}));
    const std::span<const std::byte> axes = bytes.first(bytes.size() - bases.size() - value_bytes);

    const std::optional<std::string> values =
        compress(bytes.subspan(axes.size(), value_bytes), page.dtype, {page.entries},
                 effort_for(compression));
    if (!values) return std::nullopt;
    std::string stored = Encoder().text(text_of(axes)).text(text_of(bases)).raw(*values).take();
    return stored.size() < bytes.size() ? std::optional(std::move(stored)) : std::nullopt;
}

bool decompress_page(std::span<const std::byte> stored, std::span<std::byte> page) {
    Decoder in(text_of(stored));
    const std::span<const std::byte> axes = bytes_of(in.text());
    const std::span<const std::byte> bases = bytes_of(in.text());
    if (axes.size() + bases.size() > page.size()) return false;
    std::copy(axes.begin(), axes.end(), page.begin());
    std::copy(bases.begin(), bases.end(), page.last(bases.size()).begin());
    return decompress(bytes_of(in.rest()),
                      page.subspan(axes.size(), page.size() - axes.size() - bases.size()));
}

}  // namespace eindb::storage

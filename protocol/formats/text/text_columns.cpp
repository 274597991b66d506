#include "protocol/formats/text/text_columns.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "core/base/job.h"
#include "core/base/settings.h"
#include "protocol/formats/io/sinks.h"

namespace eindb {
namespace {

using PackedLength = std::uint16_t;
using GroupOffset = std::uint32_t;

}  // namespace

void pack_text(std::string& packed, std::string_view text) {
    const auto length = static_cast<PackedLength>(text.size());
    ensure(length == text.size(), "a packed text is short");
    packed.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
}

std::string_view unpack_text(std::string_view& packed) {
    PackedLength length = 0;
    std::memcpy(&length, packed.data(), sizeof length);
    const std::string_view text = packed.substr(sizeof length, length);
    packed.remove_prefix(sizeof length + length);
    return text;
}

TextColumns::TextColumns(std::size_t width) : open_group_(width) {}

void TextColumns::add(std::size_t column, std::string_view text) {
    pack_text(open_group_[column], text);
    open_bytes_ += sizeof(PackedLength) + text.size();
    // Each column costs a read in each group, so a wide table gets larger groups.
    constexpr std::size_t least_per_column = 64;
    if (open_bytes_ >=
        std::max<std::size_t>(8 * settings().block_bytes, least_per_column * open_group_.size()))
        close_group();
}

void TextColumns::close_group() {
    std::vector<GroupOffset> offsets(open_group_.size() + 1);
    offsets[0] = static_cast<GroupOffset>(offsets.size() * sizeof(GroupOffset));
    for (std::size_t column = 0; column < open_group_.size(); ++column)
        offsets[column + 1] =
            offsets[column] + static_cast<GroupOffset>(open_group_[column].size());

    groups_.emplace_back(pool_.allocate(offsets.back())).fill([&](std::byte* group) {
        std::memcpy(group, offsets.data(), offsets[0]);
        for (std::size_t column = 0; column < open_group_.size(); ++column) {
            std::string& texts = open_group_[column];
            std::memcpy(group + offsets[column], texts.data(), texts.size());
            std::string().swap(texts);
        }
    });
    open_bytes_ = 0;
}

void TextColumns::for_each(std::size_t column,
                           const std::function<void(std::string_view)>& visit) const {
    const auto visit_all = [&](std::string_view packed) {
        check_job();
        while (!packed.empty()) visit(unpack_text(packed));
    };
    std::string texts;
    for (const HeldBuffer& group : groups_) {
        std::array<GroupOffset, 2> bounds{};
        group.read(column * sizeof(GroupOffset), std::as_writable_bytes(std::span(bounds)));
        texts.resize(bounds[1] - bounds[0]);
        if (!texts.empty()) group.read(bounds[0], std::as_writable_bytes(std::span(texts)));
        visit_all(texts);
    }
    visit_all(open_group_[column]);
}

Expr TextColumns::convert(std::size_t column, DType dtype, const Shape& shape, Stager& stager,
                          const Put& put) const {
    constexpr Index batch_bytes = 256 << 10;
    DenseSink sink(dtype, shape, stager);
    std::string batch(std::min(batch_bytes, byte_count(dtype, shape)), '\0');
    std::size_t used = 0;
    for_each(column, [&](std::string_view text) {
        put(reinterpret_cast<std::byte*>(batch.data() + used), text);
        used += item_size(dtype);
        if (used == batch.size()) sink.write({batch.data(), std::exchange(used, 0)});
    });
    sink.write({batch.data(), used});
    return sink.finish();
}

}  // namespace eindb

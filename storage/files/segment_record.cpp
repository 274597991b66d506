#include "storage/files/segment_record.h"

#include <algorithm>

#include "storage/base/coding.h"

namespace eindb::storage {

std::uint64_t SegmentRecord::position_of(std::uint32_t address) const {
    const auto after = std::partition_point(
        moves.begin(), moves.end(), [&](const Move& move) { return move.address <= address; });
    if (after == moves.begin()) return address;
    return std::uint64_t{std::prev(after)->position} + (address - std::prev(after)->address);
}

std::string SegmentRecord::encode() const {
    Encoder out;
    out.number(live_bytes).number(revision);
    for (const Move& move : moves) out.number(move.address).number(move.position);
    return out.take();
}

SegmentRecord SegmentRecord::decode(std::string_view bytes) {
    Decoder in(bytes);
    SegmentRecord record{in.number<std::uint64_t>(), in.number<std::uint32_t>(), {}};
    while (!in.rest().empty()) {
        record.moves.push_back({in.number<std::uint32_t>(), in.number<std::uint32_t>()});
    }
    return record;
}

}  // namespace eindb::storage

#include "storage/replication/stream_head.h"

#include "storage/replication/frames.h"

namespace eindb::storage {
namespace {

constexpr std::string_view stream_signature = "eindb changes";
constexpr std::uint8_t stream_version = 1;
/// No count comes near this, so adding to one cannot overflow.
constexpr std::uint64_t count_limit = std::uint64_t{1} << 62U;

void encode_position(Encoder& out, const StreamPosition& position) {
    out.number(position.database).number(position.term).number(position.commit);
    out.number(position.time).number(position.edition_floor);
}

StreamPosition decode_position(Decoder& in) {
    return {in.number<std::uint64_t>(), in.number<std::uint64_t>(), in.number<std::uint64_t>(),
            in.number<std::int64_t>(), in.number<std::uint64_t>()};
}

bool is_consistent(const StreamHead& head) {
    const StreamPosition& target = head.target;
    if (target.commit < head.from.commit || target.time < head.from.time) return false;
    for (const std::uint64_t count :
         {target.commit, static_cast<std::uint64_t>(target.time), head.next_id}) {
        if (count > count_limit) return false;
    }
    for (const Term& term : head.terms) {
        if (term.first_commit > target.commit) return false;
    }
    if (head.pinned) {
        for (const auto& [tensor, commit] : *head.pinned) {
            if (commit > target.commit) return false;
        }
    }
    return target.commit == 0 || (!head.terms.empty() && head.terms.back().id == target.term);
}

}  // namespace

std::string StreamHead::encode() const {
    Encoder out;
    out.raw(stream_signature).number(stream_version);
    encode_position(out, from);
    encode_position(out, target);
    out.number(next_id).number(is_listing).number(static_cast<std::uint32_t>(terms.size()));
    for (const Term& term : terms) out.number(term.first_commit).number(term.id);
    out.number(static_cast<std::uint32_t>(snapshots.size()));
    for (const std::uint64_t commit : snapshots) out.number(commit);
    out.number(pinned.has_value());
    if (pinned) {
        for (const auto& [tensor, commit] : *pinned) out.number(tensor).number(commit);
    }
    return out.take();
}

StreamHead StreamHead::decode(std::string_view bytes) {
    if (!bytes.starts_with(stream_signature)) refuse_stream("it does not start as one does");
    Decoder in(bytes.substr(stream_signature.size()));
    if (in.number<std::uint8_t>() != stream_version)
        fail(ErrorCode::bad_request, "a newer eindb wrote this stream of changes; upgrade");

    StreamHead head{decode_position(in), decode_position(in), in.number<std::uint64_t>(),
                    in.number<std::uint8_t>() != 0};
    for (auto terms = in.number<std::uint32_t>(); terms > 0; --terms)
        head.terms.push_back({in.number<std::uint64_t>(), in.number<std::uint64_t>()});
    for (auto snapshots = in.number<std::uint32_t>(); snapshots > 0; --snapshots)
        head.snapshots.insert(in.number<std::uint64_t>());
    if (in.number<std::uint8_t>() != 0) {
        for (auto& pinned = head.pinned.emplace(); !in.rest().empty();) {
            const auto tensor = in.number<std::uint64_t>();
            pinned.emplace_back(tensor, in.number<std::uint64_t>());
        }
    }
    if (!is_consistent(head)) refuse_stream("its head contradicts itself");
    return head;
}

}  // namespace eindb::storage

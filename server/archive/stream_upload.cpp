#include "server/archive/stream_upload.h"

#include <random>
#include <utility>

#include "storage/base/coding.h"

namespace eindb::server::archive {
namespace {

/// Large enough that a request's price and delay hardly count, and small enough to send again.
constexpr std::size_t part_bytes = std::size_t{16} << 20U;

std::uint64_t random_number() {
    std::random_device source;
    return std::uniform_int_distribution<std::uint64_t>()(source);
}

}  // namespace

StreamUpload::StreamUpload(Place& place, std::unique_ptr<storage::ChangeStream> stream,
                           Parts::Kind kind, std::uint64_t next_point)
    : place_(place),
      stream_(std::move(stream)),
      target_(stream_->target()),
      parts_{.kind = kind, .begun_at = next_point, .id = random_number()} {}

std::uint64_t StreamUpload::advance() {
    const std::string name = parts_.name(parts_.count);
    if (!is_sealed_) {
        fill();
        is_done_ = !stream_ && (parts_.kind == Parts::Kind::changes || pending_.empty());
        if (is_done_) return 0;
        pending_ = seal(name, std::move(pending_));
        is_sealed_ = true;
    }
    // Only an earlier attempt at this part can have taken the name.
    place_.create(name, pending_);

    const std::uint64_t size = pending_.size();
    ++parts_.count;
    stored_bytes_ += size;
    pending_.clear();
    is_sealed_ = false;
    return size;
}

void StreamUpload::fill() {
    while (stream_ && pending_.size() < part_bytes) {
        const std::span<const std::byte> bytes = stream_->next();
        pending_ += storage::text_of(bytes);
        if (bytes.empty()) stream_.reset();
    }
}

void StreamUpload::remove_parts() {
    stream_.reset();
    while (parts_.count > 0) place_.remove(parts_.name(--parts_.count));
}

}  // namespace eindb::server::archive

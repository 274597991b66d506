#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "server/archive/objects.h"

namespace eindb::server::archive {

/// Stores a stream in parts, one at a time. The end of a stream of changes is left for its point's
/// object, so a small one has no parts.
class StreamUpload {
public:
    StreamUpload(Place& place, std::unique_ptr<storage::ChangeStream> stream, Parts::Kind kind,
                 std::uint64_t next_point);

    /// Stores the next part, if there is one, and returns its size. It can be called again after
    /// `PlaceFailure`, but after no other error.
    std::uint64_t advance();
    bool is_done() const { return is_done_; }

    const storage::StreamPosition& target() const { return target_; }
    /// These two are of the parts that are stored so far.
    const Parts& parts() const { return parts_; }
    std::uint64_t stored_bytes() const { return stored_bytes_; }
    /// What is left once it is done.
    const std::string& end() const { return pending_; }

    /// For an upload that no point will name.
    void remove_parts();

private:
    void fill();

    Place& place_;
    /// Null once it has ended.
    std::unique_ptr<storage::ChangeStream> stream_;
    storage::StreamPosition target_;
    Parts parts_;
    std::uint64_t stored_bytes_ = 0;
    std::string pending_;
    bool is_sealed_ = false;
    bool is_done_ = false;
};

}  // namespace eindb::server::archive

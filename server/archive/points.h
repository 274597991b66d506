#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "server/archive/objects.h"

namespace eindb::server::archive {

/// Throws `Corruption`, naming the object, if it is missing or its header is damaged.
Point read_point(Place& place, std::uint64_t number);
/// Empty instead.
std::optional<Point> find_point(Place& place, std::uint64_t number);

/// The points that a place had when it was listed.
class Points {
public:
    /// Either is empty if there is no such point.
    struct Boundary {
        std::optional<Point> last_inside;
        std::optional<Point> first_outside;
    };

    /// Leaves out those past `last`.
    explicit Points(Place& place, std::uint64_t last = UINT64_MAX);

    /// The size of each one's object, by number.
    const std::map<std::uint64_t, std::uint64_t>& sizes() const { return sizes_; }
    /// Both are 0 if there are none.
    std::uint64_t first() const { return sizes_.empty() ? 0 : sizes_.begin()->first; }
    std::uint64_t last() const { return sizes_.empty() ? 0 : sizes_.rbegin()->first; }

    /// `is_inside` holds up to some point and for none after it. This finds where, reading few
    /// headers, and passing over those that are damaged.
    Boundary bisect(const std::function<bool(const Point&)>& is_inside) const;
    /// The newest that is not damaged.
    std::optional<Point> newest() const;

private:
    Place& place_;
    std::map<std::uint64_t, std::uint64_t> sizes_;
};

}  // namespace eindb::server::archive

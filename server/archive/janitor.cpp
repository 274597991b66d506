#include "server/archive/janitor.h"

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace eindb::server::archive {

Janitor::Janitor(Place& place, storage::Seconds keep, std::stop_token stop)
    : place_(place), keep_(keep), stop_(std::move(stop)) {}

bool Janitor::tidy(const Point& tip) {
    const Points points(place_, tip.number);
    if (find_point(place_, tip.number) != tip) return false;
    const std::uint64_t first_kept = first_needed(points);

    // Points go before their parts, and oldest first, which `Shipper` relies on.
    std::vector<std::string> unneeded;
    std::uint64_t restore_bytes = 0;
    for (const auto& [number, size] : points.sizes()) {
        if (number < first_kept) unneeded.push_back(Point::name(number));
        if (number >= tip.base) restore_bytes += size;
    }

    auto known = std::exchange(owners_, {});
    for (const Parts::Kind kind : {Parts::Kind::copy, Parts::Kind::changes}) {
        for (ListedObject& object : place_.list(Parts::folder(kind))) {
            const std::optional<Parts> parts = Parts::from_name(kind, object.name);
            if (!parts) continue;
            auto [entry, is_new] = owners_.try_emplace(parts->id, known[parts->id]);
            std::optional<std::uint64_t>& owner = entry->second;
            if (is_new && !owner) owner = find_owner(*parts, points, tip, first_kept);
            if (!owner) continue;
            if (*owner < first_kept) unneeded.push_back(std::move(object.name));
            if (*owner >= tip.base && *owner <= tip.number) restore_bytes += object.size;
        }
    }
    if (restore_bytes != tip.restore_bytes) {
        owners_.clear();
        return false;
    }

    for (const std::string& name : unneeded) {
        if (stop_.stop_requested()) break;
        place_.remove(name);
    }
    return true;
}

std::uint64_t Janitor::first_needed(const Points& points) const {
    const auto earliest = std::chrono::system_clock::now().time_since_epoch() - keep_;
    const auto is_past = [&](const Point& point) {
        return std::chrono::microseconds(point.position.time) <= earliest;
    };
    const std::optional<Point> oldest_needed = points.bisect(is_past).last_inside;
    return oldest_needed ? oldest_needed->base : points.first();
}

// Changes are uploaded for one point. A copy is for the next point that has one, because a shipper
// makes one copy at a time, and gives it up when another server adds a point.
std::optional<std::uint64_t> Janitor::find_owner(const Parts& parts, const Points& points,
                                                 const Point& tip, std::uint64_t first_kept) const {
    const bool is_copy = parts.kind == Parts::Kind::copy;
    if (parts.begun_at > (is_copy ? tip.base : tip.number)) return std::nullopt;
    if (!is_copy && parts.begun_at < first_kept) return 0;

    const auto is_earlier = [&](const Point& point) {
        return point.base < parts.begun_at || point.base < first_kept;
    };
    const std::optional<Point> point =
        is_copy ? points.bisect(is_earlier).first_outside : find_point(place_, parts.begun_at);
    if (!point || (is_copy && !point->is_base())) return std::nullopt;
    return (is_copy ? point->copy : point->changes).id == parts.id ? point->number : 0;
}

}  // namespace eindb::server::archive

#include "server/archive/points.h"

#include <numeric>
#include <ranges>

#include "storage/base/corruption.h"

namespace eindb::server::archive {

Point read_point(Place& place, std::uint64_t number) {
    return Point::from_header(number, read_object(place, Point::name(number), Point::header_bytes));
}

std::optional<Point> find_point(Place& place, std::uint64_t number) {
    try {
        return read_point(place, number);
    } catch (const storage::Corruption&) {
        return std::nullopt;
    }
}

Points::Points(Place& place, std::uint64_t last) : place_(place) {
    for (const ListedObject& object : place.list(point_folder)) {
        const auto number = Point::number_from_name(object.name);
        if (number && *number <= last) sizes_[*number] = object.size;
    }
}

Points::Boundary Points::bisect(const std::function<bool(const Point&)>& is_inside) const {
    Boundary boundary;
    for (std::uint64_t low = first(), high = last() + 1; low < high;) {
        const std::uint64_t middle = std::midpoint(low, high);
        std::optional<Point> point;
        for (auto at = sizes_.lower_bound(middle); !point && at != sizes_.lower_bound(high); ++at) {
            point = find_point(place_, at->first);
        }
        if (point && is_inside(*point)) {
            boundary.last_inside = point;
            low = point->number + 1;
        } else {
            if (point) boundary.first_outside = point;
            high = middle;
        }
    }
    return boundary;
}

std::optional<Point> Points::newest() const {
    for (const auto& [number, size] : std::views::reverse(sizes_)) {
        if (auto point = find_point(place_, number)) return point;
    }
    return std::nullopt;
}

}  // namespace eindb::server::archive

#include "core/base/region.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace eindb {
namespace {

/// A lone index has no meaningful step, and a stray huge one could overflow later.
Range make_range(Index start, Index count, Index step) {
    return {start, count, count > 1 ? step : 1};
}

/// The x for which a * x is 1 modulo `modulus`; the two share no factor.
Index modular_inverse(Index a, Index modulus) {
    Index x = 1;
    Index next_x = 0;
    for (Index b = modulus; b != 0;) {
        x = std::exchange(next_x, x - a / b * next_x);
        a = std::exchange(b, a % b);
    }
    return x;
}

std::optional<Range> common_indices(const Range& a, const Range& b) {
    if (a.count == 0 || b.count == 0) return std::nullopt;
    const Range window = a.positions_within(b.start, b.last() + 1);
    if (window.count == 0) return std::nullopt;

    // Solve first + skip * a.step = b.start (mod b.step); solutions recur every `period` steps.
    const Index first = a.at(window.start);
    const Index divisor = std::gcd(a.step, b.step);
    if ((b.start - first) % divisor != 0) return std::nullopt;
    const Index period = b.step / divisor;
    const __int128 product = static_cast<__int128>((b.start - first) / divisor) *
                             modular_inverse(a.step / divisor, period);
    const auto skip = static_cast<Index>((product % period + period) % period);
    if (skip >= window.count) return std::nullopt;

    const Index count = ceil_div(window.count - skip, period);
    return Range{first + skip * a.step, count, count > 1 ? a.step * period : 1};
}

}  // namespace

Range Range::positions_within(Index begin, Index end) const {
    const Index first = std::clamp<Index>(ceil_div(begin - start, step), 0, count);
    const Index stop = std::clamp<Index>(ceil_div(end - start, step), first, count);
    return {first, stop - first, 1};
}

Region whole(const Shape& shape) {
    Region region(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) region[axis].count = shape[axis];
    return region;
}

Shape shape_of(const Region& region) {
    Shape shape(region.size());
    std::ranges::transform(region, shape.begin(), &Range::count);
    return shape;
}

bool is_empty(const Region& region) {
    return std::ranges::any_of(region, [](const Range& range) { return range.count == 0; });
}

Region subregion(const Region& outer, const Region& inner) {
    Region result(outer.size());
    for (std::size_t axis = 0; axis < outer.size(); ++axis) {
        const Range& part = inner[axis];
        result[axis] = {outer[axis].at(part.start), part.count,
                        part.count > 1 ? outer[axis].step * part.step : 1};
    }
    return result;
}

Region relative_to(const Region& outer, const Region& inner) {
    Region result(outer.size());
    for (std::size_t axis = 0; axis < outer.size(); ++axis) {
        const Range& frame = outer[axis];
        result[axis] = make_range((inner[axis].start - frame.start) / frame.step, inner[axis].count,
                                  inner[axis].step / frame.step);
    }
    return result;
}

std::optional<Region> intersection(const Region& a, const Region& b) {
    Region result(a.size());
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
        const auto common = common_indices(a[axis], b[axis]);
        if (!common) return std::nullopt;
        result[axis] = *common;
    }
    return result;
}

Region hull(const Region& a, const Region& b) {
    if (is_empty(a)) return b;
    if (is_empty(b)) return a;
    const auto stride = [](const Range& range) { return range.count > 1 ? range.step : 0; };
    Region result(a.size());
    for (std::size_t axis = 0; axis < a.size(); ++axis) {
        const Range& x = a[axis];
        const Range& y = b[axis];
        const Index start = std::min(x.start, y.start);
        const Index step =
            std::max<Index>(std::gcd(std::gcd(stride(x), stride(y)), x.start - y.start), 1);
        result[axis] = make_range(start, (std::max(x.last(), y.last()) - start) / step + 1, step);
    }
    return result;
}

}  // namespace eindb

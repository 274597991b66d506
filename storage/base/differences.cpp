#include "storage/base/differences.h"

#include <algorithm>

namespace eindb::storage {

void ValueDifference::add(const ValueDifference& more) {
    elements += more.elements;
    non_finite += more.non_finite;
    max_abs = std::max(max_abs, more.max_abs);
}

void Places::add(const Places& more) {
    if (more.count == 0) return;
    if (count == 0) {
        low = more.low;
        high = more.high;
    }
    count += more.count;
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
        low[axis] = std::min(low[axis], more.low[axis]);
        high[axis] = std::max(high[axis], more.high[axis]);
    }
    first.insert(first.end(), more.first.begin(), more.first.end());
    std::ranges::sort(first);
    first.resize(std::min(first.size(), most_listed));
}

}  // namespace eindb::storage

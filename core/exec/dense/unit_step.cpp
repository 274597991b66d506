#include "core/exec/dense/unit_step.h"

#include <algorithm>

#include "core/base/job.h"

namespace eindb::dense {

Region without_steps(Region region) {
    for (Range& range : region) range = {range.start, range.last() + 1 - range.start};
    return region;
}

Array UnitStepTensor::read(const Region& region) const {
    check_job();
    const Region all = without_steps(region);
    const double affordable = std::max(4 * cell_count(shape_of(region)), cell_count(grain()));
    if (cell_count(shape_of(all)) <= affordable)
        return compute(all).slice(relative_to(all, region));

    // Most of what the steps span is not wanted, so halve the region across the longest of them.
    const auto longest = std::ranges::max_element(
        region, {}, [](const Range& range) { return range.count > 1 ? range.step : 0; });
    const Index half = longest->count / 2;
    Array out = Array::allocate(dtype(), shape_of(region));
    Region part = whole(out.shape());
    for (const Range& range : {Range{0, half}, Range{half, longest->count - half}}) {
        part[longest - region.begin()] = range;
        read_into(subregion(region, part), out.slice(part));
    }
    return out;
}

}  // namespace eindb::dense

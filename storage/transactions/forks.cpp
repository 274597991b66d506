#include "storage/transactions/forks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

namespace eindb::storage {
namespace {

std::string describe_conflict(const MergeConflict& conflict) {
    const Places& places = conflict.elements;
    switch (conflict.kind) {
        case MergeConflict::Kind::added: return "was added by both";
        case MergeConflict::Kind::removed: return "was removed by one and changed by the other";
        case MergeConflict::Kind::type:
            return "got another shape, dtype or layout from one and was changed by the other";
        case MergeConflict::Kind::dims: return "in its dims";
        case MergeConflict::Kind::attrs:
            return fmt::format("in the attrs {:.200}",
                               fmt::format("'{}'", fmt::join(conflict.attrs, "', '")));
        case MergeConflict::Kind::elements: break;
    }
    if (places.count == 1) return fmt::format("at {}", to_string(places.first.front()));
    return fmt::format("at {} and {} more within [{}]", to_string(places.first.front()),
                       places.count - 1, slice_around(places));
}

std::string describe_conflicts(const std::vector<MergeConflict>& conflicts) {
    constexpr std::size_t most_described = 10;
    std::string places;
    for (std::size_t i = 0; i < std::min(conflicts.size(), most_described); ++i)
        places += fmt::format("'{}' {}; ", conflicts[i].name, describe_conflict(conflicts[i]));
    if (conflicts.size() > most_described)
        places += fmt::format("and {} more; ", conflicts.size() - most_described);
    return fmt::format(
        "the fork and its origin made different changes: {}nothing was merged, so make them agree "
        "or say which to keep, with prefer=fork or prefer=origin",
        places);
}

}  // namespace

UnsettledMerge::UnsettledMerge(MergeReport report)
    : Error(ErrorCode::conflict, describe_conflicts(report.conflicts)),
      report_(std::make_shared<const MergeReport>(std::move(report))) {}

std::string_view name_of(MergeConflict::Kind kind) {
    constexpr std::array names{"added", "removed", "type", "elements", "attrs", "dims"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string slice_around(const Places& places) {
    std::vector<std::string> ranges(places.low.size());
    for (std::size_t axis = 0; axis < ranges.size(); ++axis)
        ranges[axis] = fmt::format("{}:{}", places.low[axis], places.high[axis] + 1);
    return fmt::format("{}", fmt::join(ranges, ","));
}

}  // namespace eindb::storage

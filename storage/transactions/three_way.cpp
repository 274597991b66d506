#include "storage/transactions/three_way.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "storage/transactions/attrs.h"
#include "storage/values/compare.h"
#include "storage/values/merge_values.h"

namespace eindb::storage {
namespace {

using ConflictKind = MergeConflict::Kind;

/// If so, their values are the same, and not even their tables need be read.
bool same_edition(const WorkingState& a, const WorkingState& b) {
    return !a.table && !b.table && a.origin->edition == b.origin->edition;
}

bool hold_same_values(const Blobs& blobs, const WorkingState& a, const WorkingState& b) {
    return same_edition(a, b) || same_values(blobs, a.content(blobs), b.content(blobs));
}

/// A scalar has no axes to name, whether it has an empty list of dims or none.
Dims named_axes(const Version& version) {
    return version.type.shape.empty() ? std::nullopt : version.dims;
}

/// Whether `later` has every element of `base`, and perhaps more rows.
bool extends(const TensorType& later, const TensorType& base) {
    return are_comparable(later, base) && row_count(later) >= row_count(base);
}

std::vector<std::string> common_names(const std::vector<std::string>& a,
                                      const std::vector<std::string>& b) {
    std::vector<std::string> both;
    std::ranges::set_intersection(a, b, std::back_inserter(both));
    return both;
}

class StateMerger {
public:
    StateMerger(Blobs& blobs, const WorkingState& base, const WorkingState& origin,
                const WorkingState& fork, Prefer prefer)
        : blobs_(blobs), base_(base), origin_(origin), fork_(fork), prefer_(prefer) {}

    TensorMerge merge() && {
        if (!base_ || !origin_ || !fork_) {
            merge_whole(base_ ? ConflictKind::removed : ConflictKind::added);
        } else if (has_dims_for_another_rank() || !merge_contents()) {
            merge_whole(ConflictKind::type);
        } else {
            merge_attrs();
            merge_dims();
        }
        return std::move(result_);
    }

private:
    /// Notes the conflict, and returns whether the fork wins it.
    bool settle(MergeConflict conflict) {
        result_.conflicts.push_back(std::move(conflict));
        return prefer_ == Prefer::fork;
    }

    Revision& revision() {
        if (!result_.revision)
            result_.revision = {.attrs = origin_.version->attrs, .dims = origin_.version->dims};
        return *result_.revision;
    }

    /// Treats the tensor, or its absence, as one thing.
    void merge_whole(ConflictKind kind) {
        if (same_state(blobs_, origin_, fork_)) return;
        if (!same_state(blobs_, base_, origin_) && !settle({.kind = kind})) return;
        result_.removes = !fork_;
        if (fork_) result_.revision = Revision::copy_of(blobs_, fork_);
    }

    /// Whether one side named the axes anew, while the other changed how many there are.
    bool has_dims_for_another_rank() const {
        const auto rank = [](const WorkingState& state) {
            return state.version->type.shape.size();
        };
        const Dims& dims = (rank(origin_) == rank(base_) ? origin_ : fork_).version->dims;
        return rank(origin_) != rank(fork_) && dims && dims != base_.version->dims;
    }

    /// Returns false if the values cannot be merged by element, and both sides changed them.
    bool merge_contents() {
        if (same_edition(base_, fork_)) return true;
        const TensorType& type = base_.version->type;
        if (!extends(origin_.version->type, type) || !extends(fork_.version->type, type)) {
            if (hold_same_values(blobs_, base_, fork_) || hold_same_values(blobs_, origin_, fork_))
                return true;
            if (!hold_same_values(blobs_, base_, origin_)) return false;
            revision().content = fork_.content(blobs_);
            return true;
        }
        MergedValues merged = merge_values(blobs_, base_.content(blobs_), origin_.content(blobs_),
                                           fork_.content(blobs_), prefer_);
        if (merged.conflicts.count > 0)
            settle({.kind = ConflictKind::elements, .elements = std::move(merged.conflicts)});
        if (!merged.content) return true;
        revision().continues = merged.content->type.dtype == origin_.version->type.dtype;
        revision().content = std::move(merged.content);
        return true;
    }

    void merge_attrs() {
        const std::string& base = base_.version->attrs;
        const std::string& origin = origin_.version->attrs;
        const std::string& fork = fork_.version->attrs;
        std::vector<std::string> taken =
            common_names(differing_attrs(base, fork), differing_attrs(origin, fork));
        const std::vector<std::string> contested =
            common_names(taken, differing_attrs(base, origin));
        if (!contested.empty() && !settle({.kind = ConflictKind::attrs, .attrs = contested})) {
            std::erase_if(taken, [&](const std::string& name) {
                return std::ranges::binary_search(contested, name);
            });
        }
        if (!taken.empty()) revision().attrs = copied_attrs(origin, fork, taken);
    }

    void merge_dims() {
        const Dims& base = base_.version->dims;
        const Dims& origin = origin_.version->dims;
        const Dims& fork = fork_.version->dims;
        if (fork == base || fork == origin) return;
        if (origin == base || settle({.kind = ConflictKind::dims})) revision().dims = fork;
    }

    Blobs& blobs_;
    const WorkingState& base_;
    const WorkingState& origin_;
    const WorkingState& fork_;
    Prefer prefer_;
    TensorMerge result_;
};

}  // namespace

std::optional<TensorChange> change_between(const Blobs& blobs, const WorkingState& before,
                                           const WorkingState& after) {
    const Version& old = *before.version;
    const Version& now = *after.version;
    TensorChange change{.old_type = old.type,
                        .new_type = now.type,
                        .old_dims = named_axes(old),
                        .new_dims = named_axes(now),
                        .attrs = differing_attrs(old.attrs, now.attrs)};
    if (!are_comparable(old.type, now.type)) return change;
    change.values = same_edition(before, after)
                        ? ValueDifference()
                        : compare_values(blobs, before.content(blobs), after.content(blobs));
    const bool differs = change.values->elements > 0 || old.type.shape != now.type.shape ||
                         change.old_dims != change.new_dims || !change.attrs.empty();
    return differs ? std::optional(std::move(change)) : std::nullopt;
}

bool same_state(const Blobs& blobs, const WorkingState& a, const WorkingState& b) {
    if (!a || !b) return !a && !b;
    return a.version->attrs == b.version->attrs &&
           named_axes(*a.version) == named_axes(*b.version) && hold_same_values(blobs, a, b);
}

TensorMerge merge_states(Blobs& blobs, const WorkingState& base, const WorkingState& origin,
                         const WorkingState& fork, Prefer prefer) {
    return StateMerger(blobs, base, origin, fork, prefer).merge();
}

}  // namespace eindb::storage

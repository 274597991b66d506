#pragma once

#include <functional>

#include "core/kernels/reduce/reducer.h"
#include "core/tensor/entries.h"

namespace eindb::sparse {

/// Runs a reduction's kernels on groups of ordered entries, each of which gives one result.
class GroupReducer {
public:
    /// The entries of a group agree on the axes before those of `reduced_shape`.
    GroupReducer(const ReductionKernel& kernel, Shape reduced_shape);

    /// One value for each of the whole groups that begin at `starts`.
    Array reduce_each(const Entries& groups, const Positions& starts) const;

    /// The one value of a group that comes in batches until `next` gives nothing.
    Array reduce_one(const std::function<std::optional<Entries>()>& next) const;

private:
    class Group;

    std::vector<Index> positions_of(const Entries& entries) const;
    Buffer start(Index count) const;
    Array finish(const Buffer& states, Index count) const;

    ReductionKernel kernel_;
    Shape reduced_shape_;
    double cells_;
};

}  // namespace eindb::sparse

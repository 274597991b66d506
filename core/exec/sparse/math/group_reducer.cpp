#include "core/exec/sparse/math/group_reducer.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "core/base/error.h"

namespace eindb::sparse {
namespace {

constexpr Index beyond_int64 = std::numeric_limits<Index>::max();

}  // namespace

/// Takes one group's entries into its state, and its unfilled cells as the reduction asks.
class GroupReducer::Group {
public:
    Group(const GroupReducer& owner, std::byte* state)
        : reducer_(*owner.kernel_.reducer),
          unfilled_(owner.kernel_.unfilled),
          cells_(owner.cells_),
          state_(state),
          seeks_gap_(unfilled_ == UnfilledCells::first_counts) {}

    /// `positions` is null unless the first unfilled cell counts. That is taken in its place, since
    /// a product that has overflowed does not come back to zero.
    void add(const std::byte* values, const Index* positions, Index count) {
        Index before = 0;
        if (seeks_gap_) {
            while (before < count && positions[before] == filled_ + before) ++before;
            if (before > 0) reducer_.absorb_entries(values, positions, before, state_);
            if (before < count) add_zero_at(filled_ + before);
            positions += before;
        }
        if (before < count) {
            reducer_.absorb_entries(values + before * reducer_.item_size, positions, count - before,
                                    state_);
        }
        filled_ += count;
    }

    void end() {
        const double unfilled = cells_ - static_cast<double>(filled_);
        if (unfilled <= 0) return;
        if (seeks_gap_) add_zero_at(filled_);
        if (unfilled_ == UnfilledCells::all_count) reducer_.absorb_zeros(unfilled, state_);
    }

private:
    void add_zero_at(Index position) {
        alignas(16) static constexpr std::array<std::byte, max_item_size> zero{};
        reducer_.absorb_entries(zero.data(), &position, 1, state_);
        seeks_gap_ = false;
    }

    const Reducer& reducer_;
    UnfilledCells unfilled_;
    double cells_;
    std::byte* state_;
    bool seeks_gap_;
    Index filled_ = 0;
};

GroupReducer::GroupReducer(const ReductionKernel& kernel, Shape reduced_shape)
    : kernel_(kernel),
      reduced_shape_(std::move(reduced_shape)),
      cells_(cell_count(reduced_shape_)) {}

Array GroupReducer::reduce_each(const Entries& groups, const Positions& starts) const {
    const Reducer& reducer = *kernel_.reducer;
    const Index count = std::ssize(starts) - 1;
    const std::vector<Index> positions = positions_of(groups);
    const Buffer states = start(count);
    for (Index i = 0; i < count; ++i) {
        Group group(*this, states.get() + i * reducer.state_size);
        group.add(groups.values.data() + starts[i] * reducer.item_size,
                  positions.empty() ? nullptr : &positions[starts[i]], starts[i + 1] - starts[i]);
        group.end();
    }
    return finish(states, count);
}

Array GroupReducer::reduce_one(const std::function<std::optional<Entries>()>& next) const {
    const Buffer state = start(1);
    Group group(*this, state.get());
    while (const std::optional<Entries> batch = next()) {
        group.add(batch->values.data(), positions_of(*batch).data(), batch->count());
    }
    group.end();
    return finish(state, 1);
}

/// Row-major over the reduced axes, saturating at `beyond_int64`. Empty where they do not matter.
std::vector<Index> GroupReducer::positions_of(const Entries& entries) const {
    if (kernel_.unfilled != UnfilledCells::first_counts) return {};
    std::vector<Index> all(static_cast<std::size_t>(entries.count()));
    std::size_t axis = entries.coordinates.shape()[0] - reduced_shape_.size();
    for (const Index extent : reduced_shape_) {
        const Index* number = entries.axis(axis++);
        for (Index& position : all) {
            if (__builtin_mul_overflow(position, extent, &position) ||
                __builtin_add_overflow(position, *number, &position)) {
                position = beyond_int64;
            }
            ++number;
        }
    }
    return all;
}

Buffer GroupReducer::start(Index count) const {
    Buffer states = allocate_buffer(count * kernel_.reducer->state_size);
    kernel_.reducer->start(states.get(), count);
    return states;
}

Array GroupReducer::finish(const Buffer& states, Index count) const {
    Array results = Array::allocate(kernel_.dtype, {count});
    kernel_.reducer->finish(states.get(), kernel_.divisor, results.mutable_data(), count);
    if (kernel_.reducer->uses_positions &&
        std::count(results.data<Index>(), results.data<Index>() + count, beyond_int64) > 0) {
        fail(ErrorCode::too_large,
             "the position of the extreme value does not fit in int64; search along one axis");
    }
    return results;
}

}  // namespace eindb::sparse

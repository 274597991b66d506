#include "core/exec/sparse/merge.h"

#include <algorithm>
#include <numeric>

namespace eindb::sparse {
namespace {

using Stretch = std::vector<std::optional<Entries>>;

/// Cuts several streams at the same coordinates, without copying.
class Zipper {
public:
    explicit Zipper(std::vector<Cursor> streams)
        : streams_(std::move(streams)), heads_(streams_.size()) {
        for (Cursor& stream : streams_) stream = rebatched(std::move(stream));
    }

    std::optional<Stretch> next() {
        std::optional<Coordinate> bound;
        for (std::size_t i = 0; i < heads_.size(); ++i) {
            if (!heads_[i]) heads_[i] = streams_[i]->next();
            if (!heads_[i]) continue;
            Coordinate last = coordinate_at(*heads_[i], heads_[i]->count() - 1);
            if (!bound || last < *bound) bound = std::move(last);
        }
        if (!bound) return std::nullopt;
        Stretch stretch;
        stretch.reserve(heads_.size());
        for (std::optional<Entries>& head : heads_) stretch.push_back(take_through(head, *bound));
        return stretch;
    }

private:
    static std::optional<Entries> take_through(std::optional<Entries>& head,
                                               const Coordinate& bound) {
        const Index count = head ? count_through(*head, bound) : 0;
        if (count == 0) return std::nullopt;
        if (count == head->count()) return std::exchange(head, std::nullopt);
        Entries taken = head->slice(0, count);
        head = head->slice(count, head->count() - count);
        return taken;
    }

    std::vector<Cursor> streams_;
    Stretch heads_;
};

/// Numbers the distinct coordinates of two lists in order, and returns how many there are.
/// `advances(i, j)` says whether each side's entry comes no later than the other's. Which side is
/// next cannot be predicted, so the loop has no branch on it.
template <class Advances>
std::uint32_t assign_slots(Positions& left, Positions& right, const Advances& advances) {
    std::uint32_t* const left_slots = left.data();
    std::uint32_t* const right_slots = right.data();
    const std::size_t left_count = left.size();
    const std::size_t right_count = right.size();
    std::size_t i = 0;
    std::size_t j = 0;
    std::uint32_t slot = 0;
    for (; i < left_count && j < right_count; ++slot) {
        left_slots[i] = right_slots[j] = slot;
        const auto [left_advances, right_advances] = advances(i, j);
        i += left_advances;
        j += right_advances;
    }
    while (i < left_count) left_slots[i++] = slot++;
    while (j < right_count) right_slots[j++] = slot++;
    return slot;
}

std::uint32_t line_up(const Entries& left, const Entries& right, const Shape& shape,
                      Positions& left_slots, Positions& right_slots) {
    if (try_element_count(shape)) {
        const Shape strides = row_major_strides(shape);
        const std::vector<Index> left_keys = offsets_of(left, strides);
        const std::vector<Index> right_keys = offsets_of(right, strides);
        return assign_slots(
            left_slots, right_slots,
            [a = left_keys.data(), b = right_keys.data()](std::size_t i, std::size_t j) {
                return std::pair{a[i] <= b[j], b[j] <= a[i]};
            });
    }
    return assign_slots(left_slots, right_slots, [&](std::size_t i, std::size_t j) {
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            const Index a = left.axis(axis)[i];
            const Index b = right.axis(axis)[j];
            if (a != b) return std::pair{a < b, b < a};
        }
        return std::pair{true, true};
    });
}

/// Two functions of one tensor often do.
bool have_same_coordinates(const Entries& a, const Entries& b, std::size_t rank) {
    if (a.count() != b.count()) return false;
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (!std::equal(a.axis(axis), a.axis(axis) + a.count(), b.axis(axis))) return false;
    }
    return true;
}

void put_coordinates(const Entries& entries, const Positions& slots, const Entries& out,
                     std::size_t rank) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const Index* from = entries.axis(axis);
        Index* to = out.mutable_axis(axis);
        for (const std::uint32_t slot : slots) to[slot] = *from++;
    }
}

/// Folds from the last stream to the first, so that the first is merged only once.
Union unite(const Stretch& stretch, const Shape& shape) {
    std::vector<Union::Member> members(stretch.size());
    std::optional<Entries> all;
    for (std::size_t i = stretch.size(); i-- > 0;) {
        if (!stretch[i]) continue;
        const Entries& entries = *stretch[i];
        Positions slots(static_cast<std::size_t>(entries.count()));
        if (all && !have_same_coordinates(entries, *all, shape.size())) {
            Positions moved(static_cast<std::size_t>(all->count()));
            const Index count = line_up(entries, *all, shape, slots, moved);
            Entries wider = Entries::allocate(DType::boolean, shape.size(), count);
            put_coordinates(entries, slots, wider, shape.size());
            put_coordinates(*all, moved, wider, shape.size());
            for (Union::Member& member : members) {
                for (std::uint32_t& slot : member.slots) slot = moved[slot];
            }
            all = std::move(wider);
        } else {
            std::iota(slots.begin(), slots.end(), 0U);
            all = entries;
        }
        members[i] = {entries.values, std::move(slots)};
    }
    return {all->coordinates, std::move(members)};
}

Entries last_wins(const Union& stretch) {
    std::optional<Array> values;
    for (const Union::Member& member : stretch.members) {
        if (member.slots.empty()) continue;
        if (!values) values = Array::allocate(member.values.dtype(), {stretch.count()});
        put(member.values, member.slots, *values);
    }
    return {stretch.coordinates, *values};
}

}  // namespace

Cursor merged(std::vector<Cursor> streams, const Shape& shape,
              std::function<Entries(const Union&)> combine) {
    return from_tasks([zipper = Zipper(std::move(streams)), shape,
                       combine = std::move(combine)]() mutable -> Task {
        std::optional<Stretch> stretch = zipper.next();
        if (!stretch) return {};
        return [&, stretch = *std::move(stretch)] { return combine(unite(stretch, shape)); };
    });
}

Cursor overlaid(std::vector<Cursor> streams, const Shape& shape) {
    if (streams.size() == 1) return std::move(streams[0]);
    return merged(std::move(streams), shape, last_wins);
}

}  // namespace eindb::sparse

#include "core/exec/sparse/math/join.h"

#include <bit>

#include "core/base/axes.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"
#include "core/exec/sparse/replayed.h"
#include "core/exec/sparse/views/view.h"

namespace eindb::sparse {
namespace {

std::vector<const Index*> columns_of(const Entries& entries, const Axes& axes) {
    std::vector<const Index*> columns;
    columns.reserve(axes.size());
    for (const std::size_t axis : axes) columns.push_back(entries.axis(axis));
    return columns;
}

/// A piece of the right side, and the memory that it and its table take.
struct JoinPiece {
    std::vector<Entries> batches;
    std::vector<Reservation> memory;
    bool is_last = false;
};

JoinPiece read_piece(EntryCursor& cursor, const SparseTensor& x) {
    const std::size_t entry_bytes = 2 * (sizeof(Index) * x.rank() + item_size(x.dtype())) + 24;
    const std::size_t most =
        std::min<std::size_t>(Reservation::capacity() / 4 / entry_bytes, 1U << 30U);
    JoinPiece piece;
    std::size_t count = 0;
    while (std::optional<Entries> batch = cursor.next()) {
        count += batch->count();
        std::optional<Reservation> memory = Reservation::attempt(batch->count() * entry_bytes);
        piece.batches.push_back(*std::move(batch));
        if (!memory || count >= most) return piece;
        piece.memory.push_back(*std::move(memory));
    }
    piece.is_last = true;
    return piece;
}

}  // namespace

/// Ordered entries, with a table of the groups that share their leading axes. If those have few
/// cells, each cell has its slot in the table; otherwise the keys are hashed.
class Join::Table : public std::enable_shared_from_this<Table> {
public:
    Table(JoinPiece piece, const Shape& key_extents)
        : entries_(concatenated(piece.batches)),
          memory_(std::move(piece.memory)),
          keys_(columns_of(entries_, all_axes(key_extents.size()))),
          starts_(group_starts(entries_, keys_.size())) {
        const double cells = cell_count(key_extents);
        if (cells <= 16.0 * group_count() + static_cast<double>(batch_entries())) {
            if (auto room = Reservation::attempt(static_cast<std::size_t>(cells) * sizeof vacant)) {
                memory_.push_back(*std::move(room));
                key_strides_ = row_major_strides(key_extents);
            }
        }
        // A search for an absent key seldom mispredicts if most slots are vacant.
        const std::size_t roomy = std::min<std::size_t>(32 * starts_.size(), batch_entries());
        slots_.assign(key_strides_ ? static_cast<std::size_t>(cells)
                                   : std::bit_ceil(std::max(2 * starts_.size(), roomy)),
                      vacant);
        for (std::uint32_t group = 0; group < group_count(); ++group) {
            slots_[slot_for(keys_, starts_[group])] = group;
        }
    }

    Coordinate first_key() const { return prefix_at(entries_, 0, keys_.size()); }
    Coordinate last_key() const { return prefix_at(entries_, entries_.count() - 1, keys_.size()); }

    Cursor probe(Cursor left, const Axes& key_axes, const Combine& combine) const {
        if (group_count() == entries_.count()) {
            return transformed(std::move(left), [self = shared_from_this(), key_axes,
                                                 combine](const Entries& batch) {
                return self->combine_unique(batch, key_axes, combine);
            });
        }
        return chained_tasks([self = shared_from_this(), key_axes, combine, total = Index{0},
                              left = std::shared_ptr(rebatched(std::move(left)))]() mutable {
            const std::optional<Entries> batch = left->next();
            if (!batch) return TaskSource();
            const auto matches = std::make_shared<const Matches>(self->match(*batch, key_axes));
            total = checked_add(total, matches->ends.back());
            check_dense_extent({total});
            return self->tasks_for(matches, combine);
        });
    }

private:
    static constexpr std::uint32_t vacant = ~std::uint32_t{0};

    struct Matches {
        Entries left;
        Positions firsts;         ///< Where each left entry's partners start.
        std::vector<Index> ends;  ///< How many pairs there are up to each left entry's last.
    };

    std::uint32_t group_count() const { return starts_.size() - 1; }

    /// The slot that has the key at `position` of `columns`, or else the vacant one for it.
    std::size_t slot_for(const std::vector<const Index*>& columns, std::size_t position) const {
        if (key_strides_) {
            Index cell = 0;
            for (std::size_t axis = 0; axis < columns.size(); ++axis) {
                cell += columns[axis][position] * (*key_strides_)[axis];
            }
            return cell;
        }
        std::uint64_t hash = 0;
        for (const Index* column : columns) {
            hash = (hash ^ static_cast<std::uint64_t>(column[position])) * 0x9e37'79b9'7f4a'7c15U;
            hash ^= hash >> 32U;
        }
        for (;; ++hash) {
            const std::size_t slot = hash & (slots_.size() - 1);
            if (slots_[slot] == vacant) return slot;
            const std::size_t start = starts_[slots_[slot]];
            std::size_t axis = 0;
            while (axis < keys_.size() && keys_[axis][start] == columns[axis][position]) ++axis;
            if (axis == keys_.size()) return slot;
        }
    }

    /// For each left entry, the group that has its key, or `vacant`.
    Positions groups_of(const Entries& left, const Axes& key_axes) const {
        const std::vector<const Index*> columns = columns_of(left, key_axes);
        Positions groups(left.count());
        if (key_strides_ && columns.size() == 1) {
            std::transform(columns[0], columns[0] + groups.size(), groups.begin(),
                           [slots = slots_.data()](Index key) { return slots[key]; });
        } else {
            for (std::size_t i = 0; i < groups.size(); ++i)
                groups[i] = slots_[slot_for(columns, i)];
        }
        return groups;
    }

    /// Where no key repeats, a group is one entry, and a batch makes no more pairs than it has
    /// entries. Which of them have a partner cannot be predicted, so the loop has no branch on it.
    Entries combine_unique(const Entries& left, const Axes& key_axes,
                           const Combine& combine) const {
        Positions partners = groups_of(left, key_axes);
        Positions matched(partners.size());
        std::size_t count = 0;
        for (std::size_t i = 0; i < matched.size(); ++i) {
            const std::uint32_t partner = partners[i];
            matched[count] = i;
            partners[count] = partner;
            count += partner != vacant ? 1 : 0;
        }
        if (count == 0) return left.slice(0, 0);
        matched.resize(count);
        partners.resize(count);
        return combine(take(left, matched), take(entries_, partners));
    }

    Matches match(const Entries& left, const Axes& key_axes) const {
        constexpr Index share = 4096;
        const Index count = left.count();
        Matches matches{left, Positions(count), std::vector<Index>(count)};
        parallel_for(ceil_div(count, share), [&](Index part) {
            Index i = part * share;
            const Entries some = left.slice(i, std::min(share, count - i));
            for (const std::uint32_t found : groups_of(some, key_axes)) {
                // `vacant` becomes an empty group after the last, without a branch.
                const std::uint32_t group = std::min(found, group_count());
                matches.firsts[i] = starts_[group];
                matches.ends[i++] = starts_[std::min(group + 1, group_count())] - starts_[group];
            }
        });
        std::partial_sum(matches.ends.begin(), matches.ends.end(), matches.ends.begin());
        return matches;
    }

    TaskSource tasks_for(const std::shared_ptr<const Matches>& matches,
                         const Combine& combine) const {
        return [self = shared_from_this(), matches, combine, next = Index{0}]() mutable -> Task {
            const Index first = next;
            next = std::min(first + batch_entries(), matches->ends.back());
            if (next == first) return {};
            return [=] { return self->combine_pairs(*matches, first, next, combine); };
        };
    }

    Entries combine_pairs(const Matches& matches, Index first, Index end,
                          const Combine& combine) const {
        const std::vector<Index>& ends = matches.ends;
        Positions left(end - first);
        Positions right(end - first);
        // Each entry marks where its pairs start, and the marks are then carried forward. That
        // takes no branch on how many pairs an entry has.
        std::size_t i = std::upper_bound(ends.begin(), ends.end(), first) - ends.begin();
        left[0] = i;
        for (; ends[i] < end; ++i) left[ends[i] - first] = i + 1;
        std::uint32_t entry = 0;
        for (Index pair = first; pair < end; ++pair) {
            left[pair - first] = entry = std::max(entry, left[pair - first]);
            right[pair - first] = matches.firsts[entry] + pair - (entry == 0 ? 0 : ends[entry - 1]);
        }
        return combine(take(matches.left, left), take(entries_, right));
    }

    Entries entries_;
    std::vector<Reservation> memory_;
    std::vector<const Index*> keys_;
    Positions starts_;
    /// Set unless the keys are hashed.
    std::optional<Shape> key_strides_;
    Positions slots_;
};

Join::Join(SparsePtr left, Axes left_keys, SparsePtr right, Combine combine)
    : left_(std::move(left)),
      left_keys_(std::move(left_keys)),
      right_(std::move(right)),
      combine_(std::move(combine)) {}

void Join::check_size(const Region& region) const {
    if (!left_keys_.empty() || region != whole(left_->shape())) return;
    check_dense_extent({left_->known_count().value_or(0), right_->known_count().value_or(0)});
}

Cursor Join::pairs(const Region& region) const {
    check_size(region);
    return table() ? table()->probe(left_->scan(region), left_keys_, combine_)
                   : pairs_by_pieces(region);
}

const Join::TablePtr& Join::table() const {
    return table_.get([&]() -> TablePtr {
        JoinPiece piece = read_piece(*rebatched(scan_all(*right_)), *right_);
        if (!piece.is_last || piece.batches.empty()) return nullptr;
        return std::make_shared<Table>(std::move(piece), pick(left_->shape(), left_keys_));
    });
}

Cursor Join::pairs_by_pieces(const Region& region) const {
    // The keys stay whole, since a slice would renumber them; they are filtered instead.
    Region window = region;
    for (const std::size_t axis : left_keys_) window[axis] = {0, left_->shape()[axis]};
    const Axes by_key = joined(left_keys_, axes_except(left_keys_, left_->rank()));
    const SparsePtr left =
        ReplayedTensor::seekable(transposed(sparse_view(sliced(left_, window)), by_key));
    const auto restore = [=, back = inverse_of(by_key)](const Entries& batch) {
        return placed_in(window, with_axes(batch, back));
    };
    const Shape extents = pick(left_->shape(), left_keys_);
    return chained([=, right = right_, keys = left_keys_, combine = combine_,
                    pieces = std::shared_ptr(rebatched(scan_all(*right_)))]() -> Cursor {
        JoinPiece piece = read_piece(*pieces, *right);
        if (piece.batches.empty()) return nullptr;
        const auto table = std::make_shared<Table>(std::move(piece), extents);
        Cursor near = scan_between(left, table->first_key(), table->last_key());
        return table->probe(filtered(transformed(std::move(near), restore), region), keys, combine);
    });
}

}  // namespace eindb::sparse

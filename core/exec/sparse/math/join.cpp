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

/// Ordered entries, with a hash table of the groups that share their leading axes.
class Join::Table : public std::enable_shared_from_this<Table> {
public:
    Table(JoinPiece piece, std::size_t key_axes)
        : entries_(concatenated(piece.batches)),
          memory_(std::move(piece.memory)),
          keys_(columns_of(entries_, all_axes(key_axes))),
          starts_(group_starts(entries_, key_axes)),
          slots_(std::bit_ceil(2 * starts_.size()), vacant) {
        for (std::uint32_t group = 0; group + 1 < starts_.size(); ++group) {
            slots_[slot_for(keys_, starts_[group])] = group;
        }
    }

    Coordinate first_key() const { return prefix_at(entries_, 0, keys_.size()); }
    Coordinate last_key() const { return prefix_at(entries_, entries_.count() - 1, keys_.size()); }

    Cursor probe(Cursor left, const Axes& key_axes, const Combine& combine) const {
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

    /// The slot that has the key at `position` of `columns`, or else the vacant one for it.
    std::size_t slot_for(const std::vector<const Index*>& columns, std::size_t position) const {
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

    Matches match(const Entries& left, const Axes& key_axes) const {
        constexpr Index share = 4096;
        const Index count = left.count();
        const std::vector<const Index*> columns = columns_of(left, key_axes);
        Matches matches{left, Positions(count), std::vector<Index>(count)};
        parallel_for(ceil_div(count, share), [&](Index part) {
            for (Index i = part * share; i < std::min(count, (part + 1) * share); ++i) {
                const std::uint32_t group = slots_[slot_for(columns, i)];
                if (group == vacant) continue;
                matches.firsts[i] = starts_[group];
                matches.ends[i] = starts_[group + 1] - starts_[group];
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
        auto i = std::upper_bound(ends.begin(), ends.end(), first) - ends.begin();
        for (Index pair = first; pair < end; ++pair) {
            while (ends[i] <= pair) ++i;
            left[pair - first] = i;
            right[pair - first] = matches.firsts[i] + pair - (i == 0 ? 0 : ends[i - 1]);
        }
        return combine(take(matches.left, left), take(entries_, right));
    }

    Entries entries_;
    std::vector<Reservation> memory_;
    std::vector<const Index*> keys_;
    Positions starts_;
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
    const TablePtr& table = table_.get([&]() -> TablePtr {
        JoinPiece piece = read_piece(*rebatched(scan_all(*right_)), *right_);
        if (!piece.is_last || piece.batches.empty()) return nullptr;
        return std::make_shared<Table>(std::move(piece), left_keys_.size());
    });
    return table ? table->probe(left_->scan(region), left_keys_, combine_)
                 : pairs_by_pieces(region);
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
    return chained([=, right = right_, keys = left_keys_, combine = combine_,
                    pieces = std::shared_ptr(rebatched(scan_all(*right_)))]() -> Cursor {
        JoinPiece piece = read_piece(*pieces, *right);
        if (piece.batches.empty()) return nullptr;
        const auto table = std::make_shared<Table>(std::move(piece), keys.size());
        Cursor near = scan_between(left, table->first_key(), table->last_key());
        return table->probe(filtered(transformed(std::move(near), restore), region), keys, combine);
    });
}

}  // namespace eindb::sparse

#include "core/base/settings.h"
#include "core/exec/sparse/views/view.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {
namespace {

/// Repeats each of a batch's groups for every index in `range` on `axis`, a batch at a time.
Cursor repeat_groups(const Entries& groups, std::size_t axis, Range range) {
    Positions starts = group_starts(groups, axis);
    const Index total = checked_multiply(groups.count(), range.count);
    return from_tasks([=, starts = std::move(starts), next = Index{0}]() mutable -> Task {
        if (next == total) return {};
        const Index first = next;
        next += std::min(total - next, batch_entries());
        return [&, first, count = next - first] {
            auto group = std::upper_bound(starts.begin(), starts.end(), first / range.count) - 1;
            const Index size = group[1] - group[0];
            const Index into_group = first - group[0] * range.count;
            Index copy = into_group / size;
            auto position = static_cast<std::uint32_t>(group[0] + into_group % size);

            Positions positions;
            std::vector<Index> numbers;
            while (std::ssize(positions) < count) {
                positions.push_back(position);
                numbers.push_back(range.at(copy));
                if (++position < group[1]) continue;
                if (++copy == range.count) {
                    copy = 0;
                    ++group;
                }
                position = group[0];
            }
            Entries repeated = take(groups, positions);
            std::copy(numbers.begin(), numbers.end(), repeated.mutable_axis(axis));
            return repeated;
        };
    });
}

/// Repeats a tensor along one axis, where its extent is 1.
class Repeated final : public SparseTensor {
public:
    Repeated(SparsePtr x, std::size_t axis, Shape shape)
        : SparseTensor(x->dtype(), std::move(shape)), x_(std::move(x)), axis_(axis) {}

    Cursor scan(const Region& region) const override {
        Region source = region;
        source[axis_] = {0, 1};
        const auto reader = std::make_shared<GroupReader>(x_->scan(source), axis_);
        return chained([reader, source, x = x_, axis = axis_, range = region[axis_]]() -> Cursor {
            const std::optional<GroupReader::Groups> groups = reader->next();
            if (!groups) return nullptr;
            if (!groups->oversized) return repeat_groups(groups->entries, axis, range);
            const Region group = at_prefix(source, prefix_at(groups->entries, 0, axis));
            return chained(range.count, [=](Index copy) {
                return flat_mapped(x->scan(group), [=](const Entries& batch) {
                    return repeat_groups(batch, axis, {range.at(copy), 1});
                });
            });
        });
    }

private:
    SparsePtr x_;
    std::size_t axis_;
};

class Broadcast final : public SparseTensor {
public:
    Broadcast(SparsePtr x, Shape shape)
        : SparseTensor(x->dtype(), std::move(shape)), x_(std::move(x)), expanded_(x_) {
        Shape partial = x_->shape();
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            if (partial[axis] == this->shape()[axis]) continue;
            partial[axis] = this->shape()[axis];
            expanded_ = std::make_shared<Repeated>(expanded_, axis, partial);
            axes_.push_back(axis);
        }
    }

    const SparsePtr& source() const { return x_; }

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        Region source = region;
        Shape copies;
        copies.reserve(axes_.size() + 1);
        for (const std::size_t axis : axes_)
            copies.push_back(std::exchange(source[axis], {0, 1}).count);
        if (!check_copies(source, copies)) return no_entries();
        return expanded_->scan(region);
    }

private:
    /// Throws if the copies of the entries in `source` would be absurdly many. It counts them only
    /// when that is cheap beside the copying, and returns false if it found none.
    bool check_copies(const Region& source, Shape copies) const {
        const std::optional<Index> each = try_element_count(copies);
        if (each && *each <= batch_entries()) return true;
        const Index count = count_rest(*x_->scan(source));
        if (count == 0) return false;
        copies.insert(copies.begin(), count);
        check_dense_extent(copies);
        return true;
    }

    SparsePtr x_;
    SparsePtr expanded_;
    Axes axes_;
};

}  // namespace

SparsePtr broadcast(const SparsePtr& x, const Shape& shape) {
    if (x->shape() == shape) return x;
    if (is_empty(whole(shape))) return zeros(x->dtype(), shape);
    return std::make_shared<Broadcast>(unbroadcast(x), shape);
}

SparsePtr unbroadcast(const SparsePtr& x) {
    const auto* repeated = dynamic_cast<const Broadcast*>(x.get());
    return repeated != nullptr ? repeated->source() : x;
}

}  // namespace eindb::sparse

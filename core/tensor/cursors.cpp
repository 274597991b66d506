#include "core/tensor/cursors.h"

#include <algorithm>
#include <array>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/settings.h"

namespace eindb::sparse {
namespace {

class SingleBatch final : public EntryCursor {
public:
    explicit SingleBatch(std::optional<Entries> batch) : batch_(std::move(batch)) {}

    std::optional<Entries> next() override { return std::exchange(batch_, std::nullopt); }

private:
    std::optional<Entries> batch_;
};

class CursorChain final : public EntryCursor {
public:
    explicit CursorChain(std::function<Cursor()> open_next)
        : open_next_(std::move(open_next)), current_(no_entries()) {}

    std::optional<Entries> next() override {
        while (current_) {
            if (auto batch = current_->next()) return batch;
            check_job();
            current_.reset();
            current_ = open_next_();
        }
        return std::nullopt;
    }

private:
    std::function<Cursor()> open_next_;
    Cursor current_;
};

class Rebatcher final : public EntryCursor {
public:
    Rebatcher(Cursor source, Index least, Index most)
        : source_(std::move(source)), least_(least), most_(most) {}

    std::optional<Entries> next() override {
        std::vector<Entries> parts;
        for (Index count = 0; count < least_ && refill(); count += parts.back().count()) {
            parts.push_back(take_up_to(most_ - count));
        }
        if (parts.empty()) return std::nullopt;
        return concatenated(parts);
    }

private:
    bool refill() {
        if (rest_ || !source_) return rest_.has_value();
        check_job();
        rest_ = source_->next();
        if (!rest_) source_.reset();
        return rest_.has_value();
    }

    Entries take_up_to(Index count) {
        Entries all = *std::exchange(rest_, std::nullopt);
        if (all.count() <= count) return all;
        rest_ = all.slice(count, all.count() - count);
        return all.slice(0, count);
    }

    Cursor source_;
    Index least_;
    Index most_;
    std::optional<Entries> rest_;
};

/// No task if there is no batch.
Task task_for(std::optional<Entries> batch) {
    if (!batch) return {};
    return [batch = *std::move(batch)] { return batch; };
}

/// The boxes that make up a row-major span, in order: at most two for each axis.
std::vector<Region> boxes_between(const Shape& shape, Coordinate first, Coordinate last) {
    while (!first.empty() && first.back() == 0 && last.back() == shape[last.size() - 1] - 1) {
        first.pop_back();
        last.pop_back();
    }
    const std::size_t length = first.size();
    const auto split = static_cast<std::size_t>(
        std::mismatch(first.begin(), first.end(), last.begin()).first - first.begin());
    if (split == length) return {at_prefix(whole(shape), first)};

    std::vector<Region> boxes;
    const auto add = [&](Coordinate prefix, std::size_t axis, Index begin, Index end) {
        if (begin >= end) return;
        prefix.resize(axis);
        boxes.push_back(at_prefix(whole(shape), prefix));
        boxes.back()[axis] = {begin, end - begin};
    };
    // The ends themselves belong to the boxes of the last axis.
    const auto margin = [&](std::size_t axis) { return axis + 1 == length ? 0 : 1; };
    for (std::size_t axis = length - 1; axis > split; --axis) {
        add(first, axis, first[axis] + margin(axis), shape[axis]);
    }
    add(first, split, first[split] + margin(split), last[split] + 1 - margin(split));
    for (std::size_t axis = split + 1; axis < length; ++axis) {
        add(last, axis, 0, last[axis] + 1 - margin(axis));
    }
    return boxes;
}

}  // namespace

Index batches_at_once() {
    // Batches in flight are not claimed, so many requests together could pass any bound.
    if (buffer_bytes_in_use() > settings().memory_bytes) return 1;
    const Index room = static_cast<Index>(Reservation::capacity()) / (512 * batch_entries());
    return std::clamp<Index>(room, 2, 4 * thread_count());
}

std::optional<Entries> TaskCursor::next() {
    while (true) {
        while (yielded_ < results_.size()) {
            Entries result = std::move(results_[yielded_++]);
            if (result.count() > 0) return result;
        }
        std::vector<Task> tasks;
        while (std::ssize(tasks) < batches_at_once()) {
            Task task = take_task();
            if (!task) break;
            tasks.push_back(std::move(task));
        }
        if (tasks.empty()) return std::nullopt;
        std::vector<Entries> results(tasks.size());
        parallel_for(std::ssize(tasks),
                     [&](Index i) { results[i] = std::exchange(tasks[i], {})(); });
        results_ = std::move(results);
        yielded_ = 0;
    }
}

Task TaskCursor::take_task() {
    if (yielded_ < results_.size()) return task_for(std::move(results_[yielded_++]));
    Task task = exhausted_ ? nullptr : next_task();
    exhausted_ = !task;
    return task;
}

Cursor chained_tasks(std::function<TaskSource()> open_next) {
    return from_tasks([open_next = std::move(open_next), source = TaskSource()]() mutable {
        while (true) {
            if (Task task = source ? source() : nullptr) return task;
            source = nullptr;
            source = open_next();
            if (!source) return Task();
        }
    });
}

TaskSource tasks_of(Cursor cursor) {
    return [cursor = std::shared_ptr(std::move(cursor))] { return task_for(cursor->next()); };
}

std::vector<Entries> next_batches(EntryCursor& cursor, Index count) {
    std::vector<Entries> batches;
    while (std::ssize(batches) < count) {
        std::optional<Entries> batch = cursor.next();
        if (!batch) break;
        batches.push_back(*std::move(batch));
    }
    return batches;
}

Index count_rest(EntryCursor& cursor) {
    Index count = 0;
    while (const std::optional<Entries> batch = cursor.next()) count += batch->count();
    return count;
}

Cursor no_entries() { return std::make_unique<SingleBatch>(std::nullopt); }

Cursor one_batch(Entries entries) {
    if (entries.count() == 0) return no_entries();
    return std::make_unique<SingleBatch>(std::move(entries));
}

Cursor chained(std::function<Cursor()> open_next) {
    return std::make_unique<CursorChain>(std::move(open_next));
}

Cursor chained(Index count, std::function<Cursor(Index)> open) {
    return chained([count, open = std::move(open), next = Index{0}]() mutable {
        return next < count ? open(next++) : nullptr;
    });
}

Cursor flat_mapped(Cursor source, std::function<Cursor(const Entries&)> open) {
    return chained([source = std::shared_ptr(std::move(source)), open = std::move(open)] {
        const std::optional<Entries> batch = source->next();
        return batch ? open(*batch) : nullptr;
    });
}

Cursor transformed(Cursor source, std::function<Entries(const Entries&)> transform) {
    auto* const maker = dynamic_cast<TaskCursor*>(source.get());
    if (maker == nullptr && dynamic_cast<Rebatcher*>(source.get()) == nullptr) {
        source = rebatched(std::move(source));
    }
    return from_tasks(
        [maker, source = std::move(source), transform = std::move(transform)]() -> Task {
            Task task = maker != nullptr ? maker->take_task() : task_for(source->next());
            if (!task) return {};
            return [&transform, task = std::move(task)]() mutable {
                const Entries batch = std::exchange(task, nullptr)();
                return batch.count() > 0 ? transform(batch) : batch;
            };
        });
}

Cursor filtered(Cursor source, const Region& region) {
    return transformed(std::move(source),
                       [region](const Entries& batch) { return within(batch, region); });
}

Cursor rebatched(Cursor source, Index least, Index most) {
    return std::make_unique<Rebatcher>(std::move(source), least, most);
}

Cursor rebatched(Cursor source) {
    return rebatched(std::move(source), ceil_div(batch_entries(), 8), batch_entries());
}

Cursor scan_all(const SparseTensor& x) {
    const Region all = whole(x.shape());
    return is_empty(all) ? no_entries() : x.scan(all);
}

Cursor scan_between(const SparsePtr& x, const Coordinate& first, const Coordinate& last) {
    if (is_empty(whole(x->shape()))) return no_entries();
    std::vector<Region> boxes = boxes_between(x->shape(), first, last);
    if (boxes.size() == 1) return x->scan(boxes[0]);
    const Index count = std::ssize(boxes);
    return chained(count, [x, boxes = std::move(boxes)](Index i) { return x->scan(boxes[i]); });
}

Region at_prefix(Region region, const Coordinate& prefix) {
    for (std::size_t axis = 0; axis < prefix.size(); ++axis) region[axis] = {prefix[axis], 1};
    return region;
}

GroupReader::GroupReader(Cursor source, std::size_t axes)
    : source_(rebatched(std::move(source))), axes_(axes) {}

std::optional<GroupReader::Groups> GroupReader::next() {
    if (unfinished_ && axes_ == 0) return std::nullopt;
    while (unfinished_) rest_of_group();
    if (!pending_) pending_ = source_->next();
    while (pending_) {
        const Entries all = *pending_;
        const Coordinate open_group = prefix_at(all, all.count() - 1, axes_);
        if (const Index closed = count_before(all, open_group); closed > 0) {
            pending_ = all.slice(closed, all.count() - closed);
            return Groups{all.slice(0, closed)};
        }
        pending_.reset();
        if (all.count() > batch_entries()) {
            unfinished_ = open_group;
            return Groups{all, true};
        }
        const std::optional<Entries> batch = source_->next();
        if (!batch) return Groups{all};
        // Only the group that spans two batches is copied.
        const Index more = count_through(*batch, open_group);
        const Entries group = concatenated(std::array{all, batch->slice(0, more)});
        if (more < batch->count()) {
            pending_ = batch->slice(more, batch->count() - more);
            return Groups{group};
        }
        pending_ = group;
    }
    return std::nullopt;
}

std::optional<Entries> GroupReader::rest_of_group() {
    if (!unfinished_) return std::nullopt;
    std::optional<Entries> batch = source_->next();
    const Index count = batch ? count_through(*batch, *unfinished_) : 0;
    if (batch && count == batch->count()) return batch;
    unfinished_.reset();
    if (batch) pending_ = batch->slice(count, batch->count() - count);
    return count > 0 ? std::optional(batch->slice(0, count)) : std::nullopt;
}

}  // namespace eindb::sparse

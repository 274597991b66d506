#include "storage/transactions/context.h"

#include <utility>

#include "core/tensor/sparse_parts.h"

namespace eindb::storage {
namespace {

struct Tracker {
    TensorPtr stored;
    std::shared_ptr<TransactionContext> context;
    std::uint64_t generation = 0;

    void note(const Region& region) const { context->note_read(generation, region); }
    void note_all() const { note(whole(stored->shape())); }
};

class TrackedDense final : public StoredBlocks, public Tracker {
public:
    TrackedDense(const StoredBlocks& source, Tracker tracker)
        : StoredBlocks(source.dtype(), source.grid()),
          Tracker(std::move(tracker)),
          source_(source) {}

    Array block(Index number) const override {
        note(grid().region(number));
        return source_.block(number);
    }
    Array read(const Region& region) const override {
        note(region);
        return source_.read(region);
    }
    void read_into(const Region& region, const Array& out) const override {
        note(region);
        source_.read_into(region, out);
    }
    std::optional<Statistics> statistics(Index number) const override {
        return source_.statistics(number);
    }
    std::vector<Stretch> stretches() const override { return source_.stretches(); }
    void count_as_read(const Region& region) const override {
        note(region);
        source_.count_as_read(region);
    }
    Cost cost_of_reading(const Region& region, const BlockFilter& skipped) const override {
        return source_.cost_of_reading(region, skipped);
    }

private:
    const StoredBlocks& source_;
};

class TrackedSparse final : public SparseParts, public Tracker {
public:
    TrackedSparse(const SparseParts& source, Tracker tracker)
        : SparseParts(source.dtype(), source.shape()),
          Tracker(std::move(tracker)),
          source_(source) {}

    std::unique_ptr<EntryCursor> scan(const Region& region) const override {
        note(region);
        return source_.scan(region);
    }
    std::unique_ptr<EntryCursor> scan_column(std::size_t column) const override {
        note_all();
        return source_.scan_column(column);
    }
    std::optional<Index> known_count() const override {
        note_all();
        return source_.known_count();
    }
    std::vector<Part> parts(const Region& used) const override {
        note(used);
        return source_.parts(used);
    }

private:
    const SparseParts& source_;
};

}  // namespace

std::uint64_t TransactionContext::keep(Timeline::Pin pin) {
    const std::uint64_t commit = pin.commit();
    pins_->add(std::move(pin));
    return commit;
}

void TransactionContext::note(LockSet::Names ReadSet::* kind, std::string_view name) {
    record([&](ReadSet& all) {
        if (!(all.*kind).contains(name)) (all.*kind).emplace(name);
    });
}

void TransactionContext::note_read(std::uint64_t generation, const Region& region) {
    if (parent_) parent_->note_read(generation, region);
    if (tracks_reads()) record_here([&](ReadSet& all) { all.footprints[generation].add(region); });
}

ReadSet TransactionContext::take_reads() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    reads_.isolation = isolation_.value_or(Isolation::serializable);
    return std::exchange(reads_, {});
}

TensorPtr tracked(const TensorPtr& tensor, std::shared_ptr<TransactionContext> context,
                  std::uint64_t generation) {
    Tracker tracker{tensor, std::move(context), generation};
    if (tensor->is_sparse()) {
        return std::make_shared<TrackedSparse>(dynamic_cast<const SparseParts&>(*tensor),
                                               std::move(tracker));
    }
    return std::make_shared<TrackedDense>(dynamic_cast<const StoredBlocks&>(*tensor),
                                          std::move(tracker));
}

TensorPtr untracked(const TensorPtr& tensor) {
    const auto* tracker = dynamic_cast<const Tracker*>(tensor.get());
    if (tracker == nullptr) return tensor;
    tracker->note_all();
    return tracker->stored;
}

}  // namespace eindb::storage

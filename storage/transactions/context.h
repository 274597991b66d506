#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "storage/catalog/pin_set.h"
#include "storage/commit/name_locks.h"
#include "storage/transactions/footprint.h"
#include "storage/transactions/session.h"

namespace eindb::storage {

/// What a transaction has read, and its result therefore rests on.
struct ReadSet {
    /// Which tensor each name stood for, with its type, chain, attrs and dims.
    LockSet::Names names;
    /// For these, its version too.
    LockSet::Names versions;
    /// Which names there were under each prefix.
    LockSet::Names prefixes;
    /// By generation: the elements that it wrote and, if serializable, those that it read.
    std::map<std::uint64_t, Footprint> footprints;
    /// Under `snapshot`, only what concerns the names that it changes counts.
    Isolation isolation = Isolation::serializable;
};

/// The part of a transaction that its tensors share and may outlive it with: the pins that keep
/// them readable, and the record of what was read. Safe to call from any thread.
class TransactionContext {
public:
    /// For a transaction that only reads, and so records nothing.
    TransactionContext() = default;
    explicit TransactionContext(Isolation isolation) : isolation_(isolation) {}
    /// For one request in an open transaction, which is told of everything too.
    explicit TransactionContext(std::shared_ptr<TransactionContext> parent)
        : isolation_(Isolation::serializable), parent_(std::move(parent)), pins_(parent_->pins_) {}

    bool tracks_reads() const { return isolation_ == Isolation::serializable; }
    bool is_nested() const { return parent_ != nullptr; }

    /// Returns the pin's commit.
    std::uint64_t keep(Timeline::Pin pin);
    const std::shared_ptr<PinSet>& pins() const { return pins_; }

    void depend_on_name(std::string_view name) { note(&ReadSet::names, name); }
    void depend_on_version(std::string_view name) { note(&ReadSet::versions, name); }
    void depend_on_prefix(std::string_view prefix) { note(&ReadSet::prefixes, prefix); }
    void note_read(std::uint64_t generation, const Region& region);
    template <class Elements>
    void note_write(std::uint64_t generation, const Elements& elements) {
        record([&](ReadSet& all) { all.footprints[generation].add(elements); });
    }

    /// Stops recording, and gives what was recorded.
    ReadSet take_reads();

private:
    void note(LockSet::Names ReadSet::* kind, std::string_view name);

    template <class Change>
    void record(const Change& change) {
        if (!isolation_) return;
        if (parent_) parent_->record(change);
        record_here(change);
    }
    template <class Change>
    void record_here(const Change& change) {
        const std::lock_guard lock(mutex_);
        if (!closed_) change(reads_);
    }

    const std::optional<Isolation> isolation_ = std::nullopt;
    const std::shared_ptr<TransactionContext> parent_;
    const std::shared_ptr<PinSet> pins_ = std::make_shared<PinSet>();

    std::mutex mutex_;
    ReadSet reads_;
    bool closed_ = false;
};

/// `tensor`, a stored one, made to tell `context` of each region that is read.
TensorPtr tracked(const TensorPtr& tensor, std::shared_ptr<TransactionContext> context,
                  std::uint64_t generation);

/// The stored tensor behind a tracked one, which then counts as read whole; otherwise `tensor`.
TensorPtr untracked(const TensorPtr& tensor);

}  // namespace eindb::storage

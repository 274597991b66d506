#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/transactions/transaction.h"

namespace eindb::storage {

enum class Isolation : std::uint8_t {
    /// A transaction conflicts with changes to what it read or wrote.
    serializable,
    /// It conflicts only with changes to what it wrote.
    snapshot,
};

struct WriteResult {
    /// Empty if nothing was committed: the body wrote nothing, or its transaction is still open.
    std::optional<std::uint64_t> commit;
    std::int64_t unix_microseconds = 0;  ///< Of that commit.
    /// The tensors that were written or renamed, as they now are, in name order.
    std::vector<TensorInfo> tensors;

    /// Null unless `name` is among them.
    const TensorInfo* find(std::string_view name) const;
};

/// What a write that succeeds is to leave behind, atomically with its changes. The caller sees
/// to it that no two writes run with one key at once.
struct Receipt {
    std::string key;
    /// May run on any thread while other commits wait, so it must only format. If it runs more than
    /// once, the last call has the write's result.
    std::function<std::string(const WriteResult&)> text;
};

struct TransactionOptions {
    /// Kept with each version that the commit makes.
    std::optional<std::string> message;
    /// Runs the body and keeps none of its writes.
    bool dry_run = false;
    /// The requests of an open transaction have the isolation that it began with.
    Isolation isolation = Isolation::serializable;
    Rights rights{};
    /// A dry run leaves none.
    std::optional<Receipt> receipt{};
};

/// Where a request's reads and writes go: the database itself, or a transaction that stays open
/// over several requests. Any number of threads may use one at once.
class Session {
public:
    using Body = std::function<void(Transaction&)>;

    virtual ~Session() = default;

    /// A read-only view of now, or of a past commit or time (`when.version` must be empty). It
    /// blocks no writer. Reading at a snapshot's commit renews the snapshot.
    virtual std::shared_ptr<Transaction> read(const When& when, const Rights& rights = {}) = 0;

    /// Runs `body` as one step; if it throws, nothing has changed. After a conflict
    /// it is run again, holding locks on the names it used, so it must be repeatable: stage
    /// uploads and fix seeds first.
    ///
    /// On the database, success means that the writes survive power loss. After `commit_unknown`
    /// they may or may not have landed.
    virtual WriteResult write(const TransactionOptions& options, const Body& body) = 0;
};

}  // namespace eindb::storage

#pragma once

#include <vector>

#include "storage/commit/store.h"
#include "storage/replication/replication.h"

namespace eindb::storage {

/// The `Replication` of an open folder. Make it before the reclaimer starts.
class Replicator final : public Replication {
public:
    /// Finishes applying a stream if a crash came in the middle of that.
    explicit Replicator(Store& store);

    StreamPosition position() const override;
    void check_history(const StreamPosition& earlier) const override;
    std::unique_ptr<ChangeStream> changes_since(const StreamPosition& from,
                                                const std::optional<Bookmark>& bookmark) override;
    std::unique_ptr<ChangeApplier> apply() override;
    std::optional<Bookmark> bookmark() const override;

private:
    Store& store_;
    std::vector<Timeline::Pin> leader_pins_;
};

}  // namespace eindb::storage

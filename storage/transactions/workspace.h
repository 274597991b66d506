#pragma once

#include <map>
#include <memory>
#include <string>

#include "storage/transactions/rebase.h"
#include "storage/transactions/revision.h"
#include "storage/transactions/transaction.h"
#include "storage/values/dense_write.h"

namespace eindb::storage {

/// A transaction at work. Each write makes new states at once, so that its cost and its memory
/// follow the blocks it touches, however many writes came before.
class Workspace final : public Transaction {
public:
    enum class Permission : std::uint8_t { read_only, read_write };

    Workspace(View view, std::shared_ptr<TransactionContext> context, Permission permission,
              Rights rights);

    bool has_changes() const { return !changed_.empty(); }
    /// Ends the work.
    Draft finish();

    void rename(std::string_view from, std::string_view to) override;
    void drop(std::string_view name, bool force) override;
    std::optional<std::string> document(std::string_view key) override;
    std::vector<std::string> document_keys(std::string_view prefix) override;
    void put_document(std::string_view key, std::optional<std::string_view> text) override;

    // In workspace_reads.cpp.
    std::uint64_t snapshot() const override { return view_.commit(); }
    const Rights& rights() const override { return rights_; }
    std::optional<TensorInfo> find(std::string_view name) override;
    std::optional<TensorInfo> find_exact(std::string_view name) override;
    TensorInfo info(std::string_view name, const When& when) override;
    TensorPtr read(std::string_view name, const When& when) override;
    std::vector<std::string> names(std::string_view prefix) override;
    TensorPage list(std::string_view prefix, std::string_view after, std::size_t limit) override;
    void ignore_statistics() override { offers_statistics_ = false; }

    // In workspace_writes.cpp.
    TensorInfo put(std::string_view name, const TensorPtr& values,
                   const PutOptions& options) override;
    TensorInfo create_zeros(std::string_view name, const TensorType& type,
                            const PutOptions& options) override;
    void write(std::string_view name, const Region& region, const TensorPtr& values,
               WriteOp op) override;
    void write_entries(std::string_view name, EntryCursor& entries, WriteOp op) override;
    TensorInfo append(std::string_view name, const TensorPtr& rows,
                      const PutOptions& options) override;
    TensorInfo rechunk(std::string_view name, const PutOptions& options) override;
    TensorInfo update_info(std::string_view name, const InfoPatch& patch) override;
    Stager& stager() override { return store_.stager; }
    std::shared_ptr<Stager> stager_for(std::string_view name, const PutOptions& options,
                                       UploadKind kind) override;

    // In workspace_history.cpp.
    HistoryPage history(std::string_view name, std::optional<std::uint64_t> before,
                        std::size_t limit) override;
    Verification verify(std::string_view name) override;
    LogPage log(std::string_view prefix, std::optional<std::uint64_t> before,
                std::size_t limit) override;
    NameChanges changes(std::string_view prefix, std::uint64_t since) override;
    std::vector<TensorInfo> revert(std::string_view prefix, const When& when) override;
    void prune(std::string_view name, std::uint64_t before) override;
    std::size_t prune_prefix(std::string_view prefix, std::uint64_t before) override;
    void drop_keeping_history(std::string_view name) override;

    // In workspace_tags.cpp.
    std::size_t create_tag(std::string_view name, std::string_view prefix,
                           const When& when) override;
    TagInfo tag(std::string_view name) override;
    void drop_tag(std::string_view name) override;
    std::vector<TagInfo> tags() override;

    // In workspace_forks.cpp.
    PrefixDifference diff(const PrefixState& from, const PrefixState& to) override;
    void fork(const PrefixState& origin, std::string_view prefix, Chain chain) override;
    MergeReport merge(std::string_view prefix, std::optional<Prefer> prefer) override;
    void unfork(std::string_view prefix) override;
    std::optional<ForkInfo> find_fork(std::string_view prefix) override;
    std::vector<ForkInfo> forks() override;

private:
    class Subtree;
    ForkInfo existing_fork(std::string_view prefix);
    void require_own_commit() const;

    /// Holds have keys of their own; those of tags start with "tag/".
    std::optional<Hold> hold(std::string_view key);
    /// Adds, replaces or removes one. Throws `version_gone` unless all that it holds is still kept.
    void put_hold(std::string_view key, const std::optional<Hold>& hold);

    /// Both check the right to read, and make the transaction depend on the name. The first also
    /// sees documents.
    WorkingState look_up(std::string_view name);
    WorkingState find_tensor(std::string_view name);
    /// Both throw `not_found`.
    WorkingState existing(std::string_view name);
    WorkingState state_at(std::string_view name, const When& when);
    WorkingState numbered(std::string_view name, std::uint64_t number);
    /// The state at a commit, a time or a tag, which stays pinned. Throws `not_found`.
    View view_at(const When& when);
    std::vector<std::string> names_under(std::string_view prefix, std::string_view from,
                                         std::size_t limit);
    /// Writes all the values again, in their own dtype or as wider strings.
    TensorInfo rewrite(std::string_view name, DType dtype, const PutOptions& options, Rows rows);
    /// Widens a tensor of strings if some of `values` would not fit.
    void make_room(std::string_view name, const TensorPtr& values, Rows rows);
    /// Whether another transaction could write these values meanwhile.
    bool is_shared(const WorkingState& state) const {
        return state.version->generation < first_own_id_;
    }

    void require_write_access() const;
    /// `set` would refuse the name too, but only once the work is done.
    void require_write_access(std::string_view name) const;
    /// `old`, which may be empty, as a new generation of that type and without values yet.
    WorkingState replacement(std::string_view name, const WorkingState& old, const TensorType& type,
                             const PutOptions& options, Rows rows = Rows::fixed);
    /// Makes the next version of `old`; or if that is empty, a new tensor with `new_chain`.
    TensorInfo revise(std::string_view name, const WorkingState& old, Revision revision,
                      Chain new_chain);
    /// Gives a `replacement` its values.
    void fill(std::string_view name, WorkingState& state, const TensorPtr& values,
              const Predecessor& predecessor, Reuse reuse);
    Predecessor predecessor_in(const WorkingState& old, std::shared_ptr<const void> keeper) const;
    /// Holds the values of `state`, and if they are committed, nothing else.
    std::shared_ptr<const PinSet> keeper_of(const WorkingState& state) const;
    /// `values` as a write takes them. It may share their blocks, so the transaction keeps those.
    TensorPtr source_of(const TensorPtr& values);
    void set(std::string_view name, WorkingState state);
    /// `set`, for a new version whose info is reported.
    TensorInfo set_and_report(std::string_view name, WorkingState state);

    Store& store_;
    View base_;
    View view_;
    std::shared_ptr<TransactionContext> context_;
    Permission permission_;
    Rights rights_;
    std::uint64_t first_own_id_;
    LockSet::Names changed_;
    /// What each tag stood for when it was first used.
    std::map<std::string, Hold> used_tags_;
    bool offers_statistics_ = true;
};

}  // namespace eindb::storage

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/ops/assign.h"
#include "core/ops/gather.h"
#include "core/tensor/catalog.h"

namespace eindb::language {

/// The leaf that stands for a tensor as one commit left it.
struct StoredLeaf {
    std::uint64_t commit = 0;
    Expr leaf;
};
using StoredLeaves = std::map<std::string, StoredLeaf>;

/// The stored tensors as a program sees them. One state is one leaf however often it is read,
/// which is how `grad` knows its target; a write starts a new leaf.
class StoredTensors {
public:
    explicit StoredTensors(Catalog& catalog) : catalog_(&catalog) {}
    virtual ~StoredTensors() = default;

    bool contains(const std::string& name) { return entry(name).type.has_value(); }
    /// These three throw `not_found`, suggesting the nearest name.
    TensorType type(const std::string& name);
    Expr read(const std::string& name);
    Expr read(const std::string& name, const When& when);
    virtual std::vector<std::string> names(const std::string& prefix);

    /// Whether the program has used the tensor's present values, or written into them.
    bool was_used(const std::string& name) const;
    /// The leaves that reads of one name, or of any, have given and would give again.
    std::vector<Expr> leaves(const std::optional<std::string>& name) const;
    /// Carries leaves from one program to the next, for tensors that have not changed between.
    StoredLeaves committed_leaves() const;
    void reuse(const StoredLeaves& earlier) { earlier_ = &earlier; }

    std::size_t names_seen() const { return entries_.size(); }
    std::size_t writes() const { return writes_; }

    // Values are computed at once. They have the stored dtype, if there is one to keep.
    virtual TensorInfo save(const std::string& name, const Expr& values, const PutOptions& options);
    virtual TensorInfo append(const std::string& name, const Expr& rows, const PutOptions& options);
    virtual void write(const std::string& name, const RegionWrite& write, WriteOp op);
    virtual void scatter(const std::string& name, const std::vector<AdvancedSubscript>& subscripts,
                         const Expr& values);
    virtual TensorInfo rechunk(const std::string& name, const PutOptions& options);
    virtual void rename(const std::string& from, const std::string& to);
    virtual void drop(const std::string& name, bool force);

    /// Does nothing unless the program is being explained.
    virtual void add_to_plan(const std::string& /*remark*/) {}

protected:
    /// Records a write, after which the name has this type, or none. `value` saves reading it.
    void note_write(const std::string& name, std::optional<TensorType> type,
                    std::optional<Expr> value = {});

private:
    using Moment = std::tuple<std::optional<std::uint64_t>, std::optional<std::uint64_t>,
                              std::optional<std::int64_t>>;

    struct Entry {
        std::optional<TensorType> type;       ///< Empty if there is no such tensor.
        std::optional<std::uint64_t> commit;  ///< Empty once it is written.
        std::optional<Expr> value;
        std::map<Moment, Expr> past;
        bool was_used = false;
    };

    Entry& entry(const std::string& name);
    Entry& existing(const std::string& name);

    Catalog* catalog_;
    const StoredLeaves* earlier_ = nullptr;
    std::map<std::string, Entry, std::less<>> entries_;
    std::size_t writes_ = 0;
};

}  // namespace eindb::language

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
#include "core/value/coordinate.h"
#include "core/value/value.h"

namespace eindb::language {

/// The leaf that stands for a tensor as one commit left it.
struct StoredLeaf {
    std::uint64_t commit = 0;
    Expr leaf;
};
using StoredLeaves = std::map<std::string, StoredLeaf>;

/// The name of the vector that is the coordinate of a tensor's axis.
std::string coordinate_name(const std::string& tensor, const std::string& axis);

/// The stored tensors as a program sees them. One state is one leaf however often it is read,
/// which is how `grad` knows its target; a write starts a new leaf.
class StoredTensors {
public:
    explicit StoredTensors(Catalog& catalog) : catalog_(&catalog) {}
    virtual ~StoredTensors() = default;

    bool contains(const std::string& name) { return entry(name).type.has_value(); }
    /// Why the catalog will not say whether there is such a tensor, if that is so. The other calls
    /// throw this.
    const std::optional<Error>& refusal(const std::string& name) { return look_up(name).refusal; }
    /// These three throw `not_found`, suggesting the nearest name.
    TensorType type(const std::string& name);
    Expr read(const std::string& name);
    /// With its labels.
    Value load(const std::string& name, const When& when = {});
    /// Empty if there is no such tensor, or if its axes have no names.
    const std::vector<std::string>& dims(const std::string& name) {
        return entry(name).metadata.dims;
    }
    virtual std::vector<std::string> names(const std::string& prefix);

    /// Whether the program has used the tensor's present values, or written into them.
    bool was_used(const std::string& name) const;
    /// Whether there is such a tensor, with changes that are not yet committed.
    bool is_written(const std::string& name) { return contains(name) && !entry(name).commit; }
    /// The leaves that reads of one name, or of any, have given and would give again.
    std::vector<Expr> leaves(const std::optional<std::string>& name) const;
    /// Carries leaves from one program to the next, for tensors that have not changed between.
    StoredLeaves committed_leaves() const;
    void reuse(const StoredLeaves& earlier) { earlier_ = &earlier; }

    /// A coordinate is looked up when it is first used. This does so now for all that labels still
    /// refer to, which may then outlive this object.
    void open_coordinates();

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
    /// Call it before each write, so that tensors that were read earlier keep their coordinates.
    void open_coordinates(const std::string& name);
    /// Records a write, after which the name has this type, or none. `value` saves reading it.
    void note_write(const std::string& name, std::optional<TensorType> type,
                    std::optional<Expr> value = {});
    /// The same for a write that may change the dims or the attrs too.
    void note_write(const TensorInfo& info, std::optional<Expr> value = {});

private:
    using Moment = std::tuple<std::optional<std::uint64_t>, std::optional<std::uint64_t>,
                              std::optional<std::int64_t>, std::optional<std::string>>;

    struct Metadata {
        std::vector<std::string> dims;
        std::shared_ptr<const std::string> attrs;  ///< Null if there are none.

        static Metadata of(const TensorInfo& info);
    };

    struct PastState {
        Expr value;
        Metadata metadata;
        /// When to read its coordinates.
        When when;
    };

    struct Entry {
        std::optional<TensorType> type;       ///< Empty if there is no such tensor.
        std::optional<std::uint64_t> commit;  ///< Empty once it is written.
        std::optional<Expr> value;
        Metadata metadata;
        std::map<Moment, PastState> past;
        bool was_used = false;
        std::optional<Error> refusal;
    };

    static Moment moment_of(const When& when) {
        return {when.version, when.commit, when.unix_microseconds, when.tag};
    }

    Entry& look_up(const std::string& name);
    Entry& entry(const std::string& name);
    Entry& existing(const std::string& name);
    const PastState& past_state(const std::string& name, const When& when);
    CoordinateSource coordinate_source(const std::string& name, const When& when);
    std::optional<Expr> read_if_stored(const std::string& name, const When& when);

    Catalog* catalog_;
    const StoredLeaves* earlier_ = nullptr;
    std::map<std::string, Entry, std::less<>> entries_;
    /// By the name of the coordinate's vector.
    std::map<std::string, std::map<Moment, CoordinateSource::weak_type>> sources_;
    std::size_t writes_ = 0;
};

}  // namespace eindb::language

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/chunking.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// The numbers are stored on disk and never change.
enum class Chain : std::uint8_t { sync = 0, block = 1 };

std::string_view to_string(Chain chain);
/// Throws `bad_request`.
Chain parse_chain(std::string_view name);

/// Throws `bad_request` unless a tensor could be stored under `name`, saying which rule is broken.
void validate_name(std::string_view name);

struct TensorInfo {
    std::string name;
    TensorType type;
    Chain chain = Chain::sync;
    std::uint64_t version = 0;
    /// Of the version or, if that is later, of the rename that gave it this name. So one name and
    /// one commit never stand for two states. Empty until committed.
    std::optional<std::uint64_t> commit;
    std::optional<std::uint64_t> stored_bytes;  ///< Empty until committed.
    std::optional<Index> nnz;                   ///< Only if sparse.
    std::string attrs = "{}";                   ///< A JSON object, as text.
    std::optional<std::vector<std::string>> dims;
    /// Whether this is an old version that never had this name, and so keeps its own commit.
    bool predates_name = false;
    std::optional<Shape> chunks;  ///< The shape of its blocks, if dense.
    Compression compression = Compression::automatic;
    /// Whether an earlier version had other tiles.
    bool was_retiled = false;
};

/// A point in the past; at most one member is set, and none means now.
struct When {
    std::optional<std::uint64_t> version;
    std::optional<std::uint64_t> commit;
    std::optional<std::int64_t> unix_microseconds;
    std::optional<std::string> tag;
};

struct PutOptions {
    /// Empty keeps the chain of a replaced tensor, or makes a new one `sync`.
    std::optional<Chain> chain;
    /// A JSON object whose members replace the attrs of the same names, or as null remove them. A
    /// replaced tensor's `columns` are dropped first.
    std::optional<std::string> attrs;
    /// Each that is empty stays as the replaced tensor has it, where the rank allows. A new copy of
    /// a stored tensor gets that one's.
    std::optional<Chunking> chunks;
    std::optional<Compression> compression;
    /// One name for each axis, or no names to remove them. Empty keeps those of a replaced tensor,
    /// where the rank allows.
    std::optional<std::vector<std::string>> dims;
};

enum class WriteOp : std::uint8_t { set, add };

/// A transaction's view of the named tensors: one snapshot, plus its own writes.
///
/// Reading a missing name throws `not_found`, and a state that is no longer kept `version_gone`.
/// A write computes its values before it returns, never alters a tensor that was read earlier,
/// and throws `forbidden` in a read-only transaction. Callers convert values to the stored dtype;
/// strings may have any width, and wider ones widen the tensor.
class Catalog {
public:
    virtual ~Catalog() = default;

    virtual std::optional<TensorInfo> find(std::string_view name) = 0;
    /// Only the regions that are then read from the result count as read.
    virtual TensorPtr read(std::string_view name, const When& when) = 0;
    /// Describes the state that `read` gives, and throws as it does.
    virtual TensorInfo info(std::string_view name, const When& when) = 0;
    /// In name order.
    virtual std::vector<std::string> names(std::string_view prefix) = 0;

    /// Creates or replaces, in the layout of `values`.
    virtual TensorInfo put(std::string_view name, const TensorPtr& values,
                           const PutOptions& options) = 0;
    /// Stores no values. Throws `conflict` if the name is taken.
    virtual TensorInfo create_zeros(std::string_view name, const TensorType& type,
                                    const PutOptions& options) = 0;

    /// Sets or adds to all of `region`. `values` has the region's shape and either layout.
    virtual void write(std::string_view name, const Region& region, const TensorPtr& values,
                       WriteOp op) = 0;
    /// Sets or adds to single elements of a tensor of either layout. The entries are in bounds and
    /// in coordinate order without repeats; they may hold zeros.
    virtual void write_entries(std::string_view name, EntryCursor& entries, WriteOp op) = 0;
    /// `rows` has the tensor's rank and trailing extents, and either layout. A missing tensor is
    /// created from them.
    virtual TensorInfo append(std::string_view name, const TensorPtr& rows,
                              const PutOptions& options) = 0;

    /// Makes the next version from the same values, all written again as `options` says.
    virtual TensorInfo rechunk(std::string_view name, const PutOptions& options) = 0;

    /// Throws `conflict` if `to` is taken.
    virtual void rename(std::string_view from, std::string_view to) = 0;
    /// Throws `conflict` for a `block` tensor, unless forced.
    virtual void drop(std::string_view name, bool force) = 0;
};

}  // namespace eindb

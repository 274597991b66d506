#pragma once

// What npz and safetensors share. Both hold only dense arrays, so a sparse tensor N travels as
// three: N.sparse.shape, N.sparse.coords and N.sparse.data.

#include <string>
#include <vector>

#include "protocol/formats/base/upload.h"

namespace eindb {

inline constexpr std::size_t max_members = 100'000;

/// A file of named arrays, being read.
class Bundle {
public:
    virtual ~Bundle() = default;
    virtual const std::vector<std::string>& names() const = 0;
    /// Arrays are read in order, though some may be passed over.
    virtual Expr read(std::size_t index, const DecodeOptions& options, Stager& stager) = 0;
};

std::vector<NamedTensor> read_members(Bundle& bundle, Stager& stager);

/// The only tensor, or the one that `options.member` names.
Upload read_member(Bundle& bundle, const DecodeOptions& options, Stager& stager);

/// An array to be written.
struct OutgoingArray {
    std::string name;
    DType dtype;
    Shape shape;
    StreamPtr bytes;
    /// In place of the bytes for strings, which each format lays out in its own way.
    TensorPtr strings{};
};

/// The arrays `shape`, `coords` ([rank, count]) and `data`, each named after `prefix`.
std::vector<OutgoingArray> sparse_parts(const std::string& prefix, const TensorPtr& tensor);

std::vector<OutgoingArray> member_parts(const std::vector<NamedTensor>& members);

/// A dict's members; or a list's items or one tensor, named arr_0, arr_1 and so on as by NumPy.
std::vector<NamedTensor> members_of(const Value& value);

}  // namespace eindb

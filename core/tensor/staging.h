#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "core/tensor/tensor.h"

namespace eindb {

/// Takes a dense tensor's bytes in row-major order. Dropping it unfinished discards them.
class DenseWriter {
public:
    virtual ~DenseWriter() = default;
    /// Any number of bytes at a time; an element may be split between calls.
    virtual void write(std::span<const std::byte> bytes) = 0;
    /// The bytes written must make whole rows, or the one element of a rank-0 tensor.
    virtual DensePtr finish() = 0;
};

/// Takes a sparse tensor's entries in coordinate order, without repeats or zeros.
class SparseWriter {
public:
    virtual ~SparseWriter() = default;
    virtual void write(const Entries& entries) = 0;
    virtual SparsePtr finish() = 0;
};

/// Somewhere to put values that arrive once, such as an upload, so that they can be read again.
class Stager {
public:
    virtual ~Stager() = default;
    /// `shape[0]` is only a hint and may be 0: the rows written decide the extent.
    virtual std::unique_ptr<DenseWriter> dense_writer(DType dtype, const Shape& shape) = 0;
    virtual std::unique_ptr<SparseWriter> sparse_writer(DType dtype, const Shape& shape) = 0;

    /// Where to put the tensor of that name in a file of many. It is valid until the next call.
    virtual Stager& for_member(std::string_view /*name*/) { return *this; }
};

}  // namespace eindb

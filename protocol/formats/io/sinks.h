#pragma once

// Where readers put the values that they find.

#include <memory>
#include <optional>
#include <string_view>

#include "core/exec/sparse/sorter.h"
#include "protocol/formats/base/upload.h"

namespace eindb {

/// The dtype that the result must have, if the request says.
std::optional<DType> wanted_dtype(const DecodeOptions& options);

/// `stager` if values of type `found` need no further change, otherwise `scratch()`.
Stager& stager_for(const TensorType& found, const DecodeOptions& options, Stager& stager);

/// Gives `upload` the dtype, shape and layout that the options ask for.
Upload conform(Upload upload, const DecodeOptions& options);

/// Takes the row-major bytes of a tensor whose shape may be empty.
class DenseSink {
public:
    /// A `shape[0]` of 0 leaves the extent to the rows written.
    DenseSink(DType dtype, Shape shape, Stager& stager);

    void write(std::string_view bytes);
    void write(const Array& contiguous);
    Expr finish();

private:
    DType dtype_;
    Shape shape_;
    Stager* stager_;
    std::unique_ptr<DenseWriter> writer_;
};

/// Takes entries in any order, and sums those with the same coordinates.
class SparseSink {
public:
    /// `options` outlives the sink.
    SparseSink(DType dtype, std::size_t rank, const DecodeOptions& options);

    void add(const Entries& entries);
    /// The entries all lie within `shape`.
    Upload finish(const Shape& shape, Stager& stager);

private:
    DType dtype_;
    const DecodeOptions* options_;
    std::unique_ptr<sparse::EntrySorter> sorter_;
};

/// For formats that give the number of entries first: a form of `tensor` that is cheap to scan
/// again.
SparsePtr counted_entries(const TensorPtr& tensor);

/// The body's shape as far as the request tells: `shape=`, or that of a tensor patched as a whole.
std::optional<Shape> implied_shape(const DecodeOptions& options);

}  // namespace eindb

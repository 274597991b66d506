#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/tensor/array.h"

namespace eindb {

/// The numbers are stored on disk and never change.
enum class Layout : std::uint8_t { dense = 0, sparse = 1 };

std::string_view to_string(Layout layout);
/// Throws `bad_request`.
Layout parse_layout(std::string_view name);

struct TensorType {
    DType dtype = DType::float32;
    Shape shape;
    Layout layout = Layout::dense;

    bool operator==(const TensorType&) const = default;
};

/// "float32[2, 3]" or "sparse int8[5]".
std::string to_string(const TensorType& type);

/// Throws `type_error` if it is sparse but not numeric.
void check_layout(const TensorType& type);

/// Immutable values that can be read from any number of threads: a stored state, an upload, a held
/// result, or a step of a plan that computes what it is asked for. Each is a `DenseTensor` or a
/// `SparseTensor`, as its layout says, and lives in a `shared_ptr`.
class Tensor : public std::enable_shared_from_this<Tensor> {
public:
    virtual ~Tensor() = default;
    Tensor(const Tensor&) = delete;
    Tensor& operator=(const Tensor&) = delete;

    const TensorType& type() const { return type_; }
    DType dtype() const { return type_.dtype; }
    const Shape& shape() const { return type_.shape; }
    std::size_t rank() const { return type_.shape.size(); }
    bool is_sparse() const { return type_.layout == Layout::sparse; }

    /// Whether the values exist already, so that computing and keeping them would only copy them.
    virtual bool is_materialized() const { return false; }

    /// The values if they are one array in memory, otherwise null.
    virtual const Array* array() const { return nullptr; }

private:
    friend class DenseTensor;
    friend class SparseTensor;
    explicit Tensor(TensorType type) : type_(std::move(type)) {}

    TensorType type_;
};

class DenseTensor : public Tensor {
public:
    /// The elements of `region`, which is in bounds, not empty, and small enough to hold: a cell
    /// of `boxes(*this)`, say. The result may have any strides, and borrows memory where it can.
    virtual Array read(const Region& region) const = 0;

    /// As `read`, into a given array of the region's shape. Overriding it can save a copy.
    virtual void read_into(const Region& region, const Array& out) const;

    /// The smallest extent on each axis at which reads are efficient. By default that is a short
    /// run along the last axis; a transpose wants one along another, and a product wants both.
    virtual Shape grain() const;

protected:
    DenseTensor(DType dtype, Shape shape) : Tensor({dtype, std::move(shape), Layout::dense}) {}
};

/// A batch of sparse entries, by column.
struct Entries {
    Array coordinates;  ///< int64 [rank, count]; each axis's row is contiguous.
    Array values;       ///< [count], contiguous.

    static Entries allocate(DType dtype, std::size_t rank, Index count);

    Index count() const { return values.shape()[0]; }
    const Index* axis(std::size_t axis) const { return mutable_axis(axis); }
    Index* mutable_axis(std::size_t axis) const {
        const Index offset = static_cast<Index>(axis) * coordinates.strides()[0];
        return reinterpret_cast<Index*>(coordinates.mutable_data() + offset);
    }
    /// A view of `count` entries from `first`.
    Entries slice(Index first, Index count) const;
};

/// Yields entries in coordinate order, without repeats or zeros. It keeps its tensor alive.
class EntryCursor {
public:
    virtual ~EntryCursor() = default;
    /// A batch of bounded size that is not empty; nothing after the last.
    virtual std::optional<Entries> next() = 0;
};

class SparseTensor : public Tensor {
public:
    /// The entries in `region`, with the tensor's own coordinates. Stored and held tensors seek on
    /// the leading axes.
    virtual std::unique_ptr<EntryCursor> scan(const Region& region) const = 0;

    /// All entries, for a caller that reads only one column: an axis of their coordinates or, one
    /// past the last axis, their values. The rest of each batch may hold anything.
    virtual std::unique_ptr<EntryCursor> scan_column(std::size_t /*column*/) const {
        return scan(whole(shape()));
    }

    /// The number of entries, where it is known without a scan.
    virtual std::optional<Index> known_count() const { return std::nullopt; }

protected:
    SparseTensor(DType dtype, Shape shape) : Tensor({dtype, std::move(shape), Layout::sparse}) {}
};

using TensorPtr = std::shared_ptr<const Tensor>;
using DensePtr = std::shared_ptr<const DenseTensor>;
using SparsePtr = std::shared_ptr<const SparseTensor>;

/// The tensor itself if it has that layout, otherwise a lazy view of it that has.
DensePtr dense_view(const TensorPtr& tensor);
SparsePtr sparse_view(const TensorPtr& tensor);

/// A tensor over an array in memory.
DensePtr array_tensor(Array array);

namespace sparse {

/// A tensor without entries.
SparsePtr zeros(DType dtype, Shape shape);

}  // namespace sparse

}  // namespace eindb

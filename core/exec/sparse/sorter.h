#pragma once

#include <cstdint>
#include <memory>

#include "core/tensor/staging.h"

namespace eindb::sparse {

/// Whether sorted output keeps zeros: a tensor never does, but a patch may set one.
enum class Zeros : std::uint8_t { drop, keep };

/// Puts entries in coordinate order, summing repeats in the order they came. It works in memory,
/// and merges spilled runs past the budget.
class EntrySorter {
public:
    virtual ~EntrySorter() = default;

    static std::unique_ptr<EntrySorter> create(DType dtype, std::size_t rank, Zeros zeros);

    /// Coordinates are not negative.
    virtual void add(const Entries& entries) = 0;
    /// Call this once; the cursor outlives the sorter.
    virtual std::unique_ptr<EntryCursor> finish() = 0;
};

/// Orders the entries of `source`, which lie within `shape`. Any that repeat keep their order.
/// If they are in order on the first `ordered_axes` already, they are sorted a batch at a time.
std::unique_ptr<EntryCursor> sorted(std::unique_ptr<EntryCursor> source, DType dtype,
                                    const Shape& shape, std::size_t ordered_axes = 0);
/// The same for entries that may repeat: it sums them, and drops zeros.
std::unique_ptr<EntryCursor> sorted_and_summed(std::unique_ptr<EntryCursor> source, DType dtype,
                                               const Shape& shape);

/// Of the ordered entries that agree on the leading `axes`, keeps the first.
std::unique_ptr<EntryCursor> first_of_each(std::unique_ptr<EntryCursor> source, std::size_t axes);

/// Reads an ordered stream into a tensor that seeks, as `scratch_writer` does.
SparsePtr held(std::unique_ptr<EntryCursor> source, DType dtype, const Shape& shape);

/// The writer behind `scratch()`.
std::unique_ptr<SparseWriter> scratch_writer(DType dtype, const Shape& shape);

}  // namespace eindb::sparse

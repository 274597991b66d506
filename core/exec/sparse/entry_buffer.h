#pragma once

#include <functional>
#include <span>

#include "core/tensor/tensor.h"

namespace eindb::sparse {

/// Collects entries one at a time, and hands them on in batches.
class EntryBuffer {
public:
    EntryBuffer(DType dtype, std::size_t rank, std::function<void(const Entries&)> sink);

    /// Adds the value of entry `index` of `source`, at `coordinate`.
    void add(std::span<const Index> coordinate, const Entries& source, Index index);
    /// Hands on what is left.
    void flush();

private:
    std::function<void(const Entries&)> sink_;
    Entries batch_;
    Index count_ = 0;
};

}  // namespace eindb::sparse

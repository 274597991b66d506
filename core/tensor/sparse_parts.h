#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/tensor/tensor.h"

namespace eindb {

/// A sparse tensor whose entries exist already, stored or held. They come in parts, and a write
/// makes a tensor that shares all the parts that it left alone.
class SparseParts : public SparseTensor {
public:
    struct Part {
        /// A cache space that only these entries have, under which the engine keeps decoded forms.
        std::uint64_t space = 0;
        Index count = 0;
        /// Gives the entries, a few batches' worth at most. It needs the tensor to be alive.
        std::function<Entries()> read;
    };

    /// All of them in order, each with some entries; none if decoded forms are not worth keeping.
    /// The caller uses only the entries in `used`, which count as read.
    virtual std::vector<Part> parts(const Region& used) const = 0;

protected:
    using SparseTensor::SparseTensor;
};

}  // namespace eindb

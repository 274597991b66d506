#pragma once

#include <memory>

#include "core/tensor/array.h"

namespace eindb {

/// An immutable block that a request keeps, in memory or in a spill.
class HeldBlock {
public:
    virtual ~HeldBlock() = default;
    virtual Array load() const = 0;
};

using HeldBlockPtr = std::shared_ptr<const HeldBlock>;

/// Keeps blocks in working memory while there is some, and then in one spill file, whose space it
/// reuses as blocks are dropped. Callable from any thread; the blocks may outlive it.
class BlockKeeper {
public:
    explicit BlockKeeper(std::size_t largest_block_bytes);

    /// Copies `values`.
    HeldBlockPtr keep(const Array& values) const;

private:
    class Slots;
    class SpilledBlock;

    std::shared_ptr<Slots> slots_;
};

}  // namespace eindb

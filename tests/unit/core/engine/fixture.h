#pragma once

#include <atomic>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "core/base/settings.h"
#include "core/memory/cache.h"
#include "core/plan/plan.h"
#include "core/tensor/blocked.h"
#include "core/tensor/traverse.h"
#include "tests/support/catch.h"

namespace eindb::test {

/// Shrinks blocks, and perhaps memory, so that small tensors behave as huge ones do.
class SmallEngine {
public:
    explicit SmallEngine(std::size_t memory_bytes = Settings{}.memory_bytes,
                         Index block_bytes = 256) {
        configure({.memory_bytes = memory_bytes, .threads = 3, .block_bytes = block_bytes});
    }
    ~SmallEngine() { configure({}); }
    SmallEngine(const SmallEngine&) = delete;
    SmallEngine& operator=(const SmallEngine&) = delete;
};

/// Acts as a stored float64 tensor whose elements are their own row-major offsets, and counts the
/// blocks that are asked of it.
class CountingTensor final : public BlockedTensor {
public:
    explicit CountingTensor(const Shape& shape)
        : BlockedTensor(DType::float64, block_grid(DType::float64, shape)) {}

    Array block(Index number) const override {
        ++blocks_read;
        const Region region = grid().region(number);
        const Shape strides = row_major_strides(shape());
        Index first = 0;
        for (std::size_t axis = 0; axis < rank(); ++axis)
            first += region[axis].start * strides[axis];
        Array values = Array::allocate(dtype(), shape_of(region));
        std::iota(values.mutable_data<double>(), values.mutable_data<double>() + values.size(),
                  static_cast<double>(first));
        return values;
    }

    mutable std::atomic<Index> blocks_read = 0;
};

inline Expr offsets(const Shape& shape) { return leaf(std::make_shared<CountingTensor>(shape)); }

/// The float64 elements of `x`, as an encoder would read them.
inline std::vector<double> streamed(const Expr& x) {
    std::vector<double> values;
    RowMajorReader reader(dense_view(plan(x)));
    while (const auto batch = reader.next()) {
        values.insert(values.end(), batch->data<double>(), batch->data<double>() + batch->size());
    }
    return values;
}

inline std::vector<double> tabulate(const Shape& shape,
                                    const std::function<Index(const Coordinate&)>& element) {
    std::vector<double> values;
    values.reserve(element_count(shape));
    for (Index offset = 0; offset < element_count(shape); ++offset) {
        values.push_back(static_cast<double>(element(unravel(offset, shape))));
    }
    return values;
}

class Dice {
public:
    /// From `low` to `high`, both included.
    Index roll(Index low, Index high) {
        return std::uniform_int_distribution<Index>(low, high)(engine_);
    }

    Range range_within(Index extent) {
        const Index start = roll(0, extent - 1);
        const Index step = roll(0, 1) == 0 ? 1 : roll(1, 7);
        return {start, roll(1, ceil_div(extent - start, step)), step};
    }

    Region region_within(const Shape& shape) {
        Region region;
        for (const Index extent : shape) region.push_back(range_within(extent));
        return region;
    }

private:
    std::mt19937_64 engine_{1};
};

}  // namespace eindb::test

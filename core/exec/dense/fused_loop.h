#pragma once

#include <cstddef>
#include <vector>

#include "core/kernels/kernel.h"
#include "core/tensor/array.h"

namespace eindb::dense {

/// One kernel call of a fused loop.
struct Instruction {
    Kernel kernel = nullptr;
    DType dtype = DType::boolean;
    /// Values are numbered with the loop's operands first, then the results of the instructions.
    std::vector<std::size_t> arguments;
};

/// Runs instructions over arrays, a short chunk at a time. Values on the way are kept in
/// *registers*, which are buffers of one chunk that stay in the first-level cache.
class FusedLoop {
public:
    FusedLoop(std::size_t operand_count, std::vector<Instruction> instructions);

    /// Writes the results of the last instruction. All the arrays have one shape, and the axes
    /// after the first `outer_axes` make a row, whose elements are adjacent or, in an operand, all
    /// the same.
    void run(const std::vector<Array>& operands, const Array& out, std::size_t outer_axes) const;

private:
    class Pass;

    std::vector<Instruction> instructions_;
    /// Of each value. An operand needs its own only if its rows repeat one element.
    std::vector<std::size_t> registers_;
    std::size_t register_count_ = 0;
};

}  // namespace eindb::dense

#include "core/exec/dense/fused.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb::dense {
namespace {

constexpr Index chunk_elements = 1024;
constexpr std::size_t max_arity = 4;

/// Rows shorter than this are packed together, since a kernel call for each would cost more.
constexpr Index shortest_row = 128;

/// How many trailing axes of `array` make one run, whose elements are adjacent or all the same.
std::size_t run_axes(const Array& array) {
    const auto item = static_cast<Index>(item_size(array.dtype()));
    std::size_t adjacent = 0;
    std::size_t repeated = 0;
    Index expected = item;
    for (std::size_t seen = 0; seen < array.rank(); ++seen) {
        const Index extent = array.shape()[array.rank() - 1 - seen];
        const Index stride = array.strides()[array.rank() - 1 - seen];
        if (adjacent == seen && (extent == 1 || stride == expected)) ++adjacent;
        if (repeated == seen && (extent == 1 || stride == 0)) ++repeated;
        expected *= extent;
    }
    return std::max(adjacent, repeated);
}

Index trailing_count(const Shape& shape, std::size_t axes) {
    Index count = 1;
    for (std::size_t i = shape.size() - axes; i < shape.size(); ++i) count *= shape[i];
    return count;
}

bool has_long_runs(const Array& array) {
    const std::size_t axes = run_axes(array);
    return axes == array.rank() || trailing_count(array.shape(), axes) >= shortest_row;
}

/// Whether the runs made by the last `axes` axes repeat one element.
bool repeats_along(const Array& array, std::size_t axes) {
    for (std::size_t axis = array.rank() - axes; axis < array.rank(); ++axis) {
        if (array.shape()[axis] > 1) return array.strides()[axis] == 0;
    }
    return false;
}

const std::byte* row_start(const Array& array, const Coordinate& row) {
    const std::byte* start = array.data();
    for (std::size_t axis = 0; axis < row.size(); ++axis)
        start += row[axis] * array.strides()[axis];
    return start;
}

void replicate(const std::byte* element, std::size_t item, std::byte* to, std::size_t count) {
    std::memcpy(to, element, item);
    const std::size_t bytes = item * count;
    for (std::size_t done = item; done < bytes; done *= 2) {
        std::memcpy(to + done, to, std::min(done, bytes - done));
    }
}

class FusedTensor final : public DenseTensor {
public:
    FusedTensor(std::vector<DensePtr> operands, std::vector<Instruction> instructions,
                const Region& window, Index fan_in)
        : DenseTensor(instructions.back().dtype, operands.front()->shape()),
          operands_(std::move(operands)),
          instructions_(std::move(instructions)),
          grain_(common_grain(operands_, window)),
          box_(box_elements(dtype())) {
        for (const DensePtr& operand : operands_) {
            widest_item_ = std::max(widest_item_, item_size(operand->dtype()));
            box_ = std::min(box_, box_elements(operand->dtype()));
        }
        const Index turn = 2 * settings().block_bytes / std::max<Index>(fan_in, 1);
        if (turn >= 2 * element_count(grain_)) box_ = std::min(box_, turn);
        assign_registers();
    }

    Shape grain() const override { return grain_; }

    Array read(const Region& region) const override {
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        if (out.size() <= box_) return compute(region, out);
        // Wider operands have smaller blocks, which only boxes of their own size can borrow.
        const Grid parts = Grid::with_grain(out.shape(), grain_, box_);
        counted_parallel_for(parts.size(), [&](Index number) {
            const Region part = parts.region(number);
            compute(subregion(region, part), out.slice(part));
        });
    }

private:
    /// Each operand has a register for when it repeats one element; results share theirs.
    void assign_registers() {
        const std::size_t first_result = operands_.size();
        std::vector<std::size_t> last_use(first_result + instructions_.size());
        for (std::size_t i = 0; i < instructions_.size(); ++i) {
            ensure(instructions_[i].arguments.size() <= max_arity, "a kernel has few operands");
            for (const std::size_t value : instructions_[i].arguments) last_use[value] = i;
        }
        std::vector<std::size_t> busy_until;
        for (std::size_t i = 0; i < instructions_.size(); ++i) {
            const auto free = std::ranges::find_if(busy_until, [i](auto use) { return use < i; });
            const auto chosen = static_cast<std::size_t>(free - busy_until.begin());
            busy_until.resize(std::max(busy_until.size(), chosen + 1));
            busy_until[chosen] = last_use[first_result + i];
            result_registers_.push_back(first_result + chosen);
            widest_item_ = std::max(widest_item_, item_size(instructions_[i].dtype));
        }
        register_count_ = first_result + busy_until.size();
    }

    void compute(const Region& region, const Array& out) const {
        if (!has_long_runs(out)) {
            const Array packed = Array::allocate(dtype(), out.shape());
            compute(region, packed);
            return copy_elements(packed, out);
        }
        std::vector<Array> inputs;
        inputs.reserve(operands_.size());
        std::size_t axes = run_axes(out);
        for (const DensePtr& operand : operands_) {
            Array values = operand->read(region);
            inputs.push_back(has_long_runs(values) ? std::move(values) : values.contiguous());
            axes = std::min(axes, run_axes(inputs.back()));
        }
        run_rows(inputs, out, axes);
    }

    /// The last `axes` axes make one run in `out` and in each input.
    void run_rows(const std::vector<Array>& inputs, const Array& out, std::size_t axes) const {
        const Index length = trailing_count(out.shape(), axes);
        const Index chunk = std::min(length, chunk_elements);
        const std::size_t register_bytes = ceil_div(chunk * widest_item_, 64) * 64;
        const Buffer registers = allocate_buffer(register_bytes * register_count_);
        const auto register_at = [&](std::size_t i) {
            return registers.get() + i * register_bytes;
        };

        std::vector<const std::byte*> values(inputs.size() + instructions_.size());
        std::vector<std::size_t> advances(inputs.size());
        std::vector<const std::byte*> replicated(inputs.size());
        const Shape rows(out.shape().begin(), out.shape().end() - static_cast<Index>(axes));
        Coordinate row(rows.size());
        do {
            for (std::size_t i = 0; i < inputs.size(); ++i) {
                const std::size_t item = item_size(inputs[i].dtype());
                values[i] = row_start(inputs[i], row);
                advances[i] = repeats_along(inputs[i], axes) ? 0 : chunk * item;
                if (advances[i] != 0) continue;
                if (std::exchange(replicated[i], values[i]) != values[i]) {
                    replicate(values[i], item, register_at(i), chunk);
                }
                values[i] = register_at(i);
            }
            std::byte* target = out.mutable_data() + (row_start(out, row) - out.data());
            for (Index done = 0;;) {
                const Index count = std::min(chunk, length - done);
                for (std::size_t i = 0; i < instructions_.size(); ++i) {
                    std::byte* result =
                        i + 1 < instructions_.size() ? register_at(result_registers_[i]) : target;
                    execute(instructions_[i], values, result, count);
                    values[inputs.size() + i] = result;
                }
                done += count;
                if (done == length) break;
                target += chunk * item_size(dtype());
                for (std::size_t i = 0; i < inputs.size(); ++i) values[i] += advances[i];
            }
        } while (advance(row, rows));
    }

    static void execute(const Instruction& instruction, const std::vector<const std::byte*>& values,
                        std::byte* result, Index count) {
        std::array<const void*, max_arity> arguments{};
        std::ranges::transform(instruction.arguments, arguments.begin(),
                               [&](std::size_t value) { return values[value]; });
        instruction.kernel(arguments.data(), result, count);
    }

    std::vector<DensePtr> operands_;
    std::vector<Instruction> instructions_;
    Shape grain_;
    Index box_;
    std::vector<std::size_t> result_registers_;
    std::size_t register_count_ = 0;
    std::size_t widest_item_ = 1;
};

}  // namespace

DensePtr fuse(std::vector<DensePtr> operands, std::vector<Instruction> instructions,
              const Region& window, Index fan_in) {
    return std::make_shared<FusedTensor>(std::move(operands), std::move(instructions), window,
                                         fan_in);
}

}  // namespace eindb::dense

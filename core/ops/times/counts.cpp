#include "core/ops/times/counts.h"

#include <cstring>
#include <limits>

#include "core/base/time.h"
#include "core/kernels/times.h"
#include "core/ops/elementwise.h"
#include "core/ops/elementwise/elementwise_node.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class TimeNode final : public ElementwiseNode {
public:
    TimeNode(std::string_view name, Kernel kernel, const Operands& operands, DType dtype)
        : ElementwiseNode(kernel, dtype, Unfilled::computed, operands, Elements::any),
          name_(name) {}

    std::string describe() const override { return std::string(name_); }
    int cost() const override { return 1; }

private:
    std::string_view name_;
};

void copy_counts(const void* const* operands, void* out, std::size_t count) {
    std::memcpy(out, operands[0], count * sizeof(std::int64_t));
}

/// Between int64 and a time, with the same bits.
Expr relabelled(std::string_view name, const Expr& x, DType dtype) {
    if (const auto value = constant_value(x)) {
        return full(x.shape(), Scalar::load(dtype, value->bytes()));
    }
    return make_node<TimeNode>(name, copy_counts, Operands{with_layout(x, Layout::dense)}, dtype);
}

Expr one() { return number(Scalar::integer(1)); }

}  // namespace

Expr nat_count() { return number(Scalar::integer(not_a_time)); }

Expr run_time_kernel(std::string_view name, Kernel kernel, const Operands& operands, DType dtype) {
    Shape shape;
    for (const Expr& x : operands) shape = broadcast_shapes(shape, x.shape());
    Operands inputs;
    inputs.reserve(operands.size());
    for (const Expr& x : operands) {
        inputs.push_back(broadcast_operand(with_layout(x, Layout::dense), shape));
    }
    return make_node<TimeNode>(name, kernel, inputs, dtype);
}

Expr counts_of(const Expr& times) { return relabelled("count", times, DType::int64); }

Expr from_counts(const Expr& counts, DType dtype) {
    return relabelled("as times", cast(counts, DType::int64), dtype);
}

const Expr* counted_operand(const Expr& x) {
    const auto* node = x.dtype() == DType::int64 ? pending_as<TimeNode>(x) : nullptr;
    return node != nullptr && node->kernel() == copy_counts ? node->inputs().data() : nullptr;
}

Expr counts_as_floats(const Expr& times) {
    const Expr counts = counts_of(times);
    return where(op::eq(counts, nat_count()), number(std::numeric_limits<double>::quiet_NaN()),
                 cast(counts, DType::float64));
}

Expr from_float_counts(const Expr& counts, DType dtype) {
    if (dtype == datetime_dtype(TimeUnit::generic)) refuse_time("a number", dtype);
    return run_time_kernel("as times", time_kernels::times_float,
                           {one(), cast(counts, DType::float64)}, dtype);
}

// Less one, NaT wraps round from the smallest int64 to the largest.
Expr time_keys(const Expr& times) { return counts_of(times) - one(); }
Expr from_time_keys(const Expr& keys, DType dtype) { return from_counts(keys + one(), dtype); }

}  // namespace eindb

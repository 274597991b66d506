#include "core/ops/mapped.h"

#include <algorithm>
#include <utility>

#include "core/graph/node.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

class MappedNode final : public Node {
public:
    MappedNode(std::string description, const std::vector<Expr>& operands, DType dtype,
               dense::Mapping mapping)
        : Node({dtype, operands[0].shape()}, operands, Elements::any),
          description_(std::move(description)),
          mapping_(std::move(mapping)) {}

    std::string describe() const override { return description_; }
    Region demand(std::size_t /*input*/, const Region& window) const override { return window; }
    int cost() const override { return 32; }

    TensorPtr lower(const Lowering& plan) const override {
        std::vector<DensePtr> operands(inputs().size());
        for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = plan.dense(i);
        return dense::mapped(std::move(operands), type().dtype, mapping_, plan.window());
    }

private:
    std::string description_;
    dense::Mapping mapping_;
};

const Array* array_behind(const Expr& x) {
    return x.node().held() ? x.node().held()->array() : nullptr;
}

}  // namespace

Expr map_elements(std::string description, const std::vector<Expr>& operands, DType dtype,
                  dense::Mapping mapping) {
    constexpr Index few = 64;
    Shape shape;
    for (const Expr& x : operands) shape = broadcast_shapes(shape, x.shape());

    if (try_element_count(shape).value_or(few + 1) <= few &&
        std::ranges::all_of(operands, array_behind)) {
        std::vector<Array> inputs;
        inputs.reserve(operands.size());
        for (const Expr& x : operands) {
            inputs.push_back(array_behind(x)->broadcast_to(shape).contiguous());
        }
        const Array out = Array::allocate(dtype, shape);
        if (out.size() > 0) mapping(inputs, out);
        return shape.empty() ? full({}, out.item()) : leaf(out);
    }
    std::vector<Expr> inputs;
    inputs.reserve(operands.size());
    for (const Expr& x : operands) {
        inputs.push_back(broadcast_to(with_layout(x, Layout::dense), shape));
    }
    return make_node<MappedNode>(std::move(description), inputs, dtype, std::move(mapping));
}

}  // namespace eindb

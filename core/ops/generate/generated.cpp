#include "core/ops/generate/generated.h"

#include "core/base/error.h"
#include "core/graph/node.h"

namespace eindb {
namespace {

class Generated final : public Node {
public:
    Generated(std::string description, TensorType type, int cost, dense::Generator generator)
        : Node(std::move(type), {}),
          description_(std::move(description)),
          cost_(cost),
          generator_(std::move(generator)) {}

    std::string describe() const override { return description_; }
    int cost() const override { return cost_; }

    TensorPtr lower(const Lowering& /*plan*/) const override {
        return dense::generated(type(), generator_);
    }

private:
    std::string description_;
    int cost_;
    dense::Generator generator_;
};

}  // namespace

Expr generated(std::string description, DType dtype, Shape shape, int cost,
               dense::Generator generator) {
    validate_shape(shape);
    if (!try_element_count(shape)) {
        fail(ErrorCode::too_large, "the shape {} has 2^63 elements or more", to_string(shape));
    }
    return make_node<Generated>(std::move(description), TensorType{dtype, std::move(shape)}, cost,
                                std::move(generator));
}

}  // namespace eindb

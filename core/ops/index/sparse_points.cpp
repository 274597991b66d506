#include "core/ops/index/sparse_points.h"

#include "core/exec/sparse/operations.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/generate/sequence.h"
#include "core/ops/view.h"

namespace eindb {
namespace {

std::vector<Expr> followed_by_indices(std::vector<Expr> inputs, const Points& points) {
    inputs.insert(inputs.end(), points.indices.begin(), points.indices.end());
    return inputs;
}

std::vector<DensePtr> index_tensors(const Lowering& plan, std::size_t first_input,
                                    std::size_t count) {
    std::vector<DensePtr> indices(count);
    for (std::size_t i = 0; i < count; ++i) indices[i] = plan.dense(first_input + i);
    return indices;
}

class SparseTake final : public Node {
public:
    SparseTake(const Expr& x, const Points& points)
        : Node({x.dtype(), points.taken_shape(x.shape()), Layout::sparse},
               followed_by_indices({x}, points)),
          first_(points.first_axis),
          end_(points.end_axis()) {}

    std::string describe() const override { return "sparse gather"; }

    TensorPtr lower(const Lowering& plan) const override {
        return sparse::take_points(*plan.sparse(0), first_, index_tensors(plan, 1, end_ - first_));
    }

    std::optional<Expr> vjp(std::size_t /*input*/, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Points points{first_, {inputs().begin() + 1, inputs().end()}};
        return sum_at_points(inputs()[0].shape(), points, grad);
    }

private:
    std::size_t first_;
    std::size_t end_;
};

class SparsePut final : public Node {
public:
    SparsePut(const Expr& x, const Points& points, const Expr& values)
        : Node(x.type(), followed_by_indices({x, values}, points)),
          first_(points.first_axis),
          end_(points.end_axis()) {}

    std::string describe() const override { return "sparse scatter"; }

    TensorPtr lower(const Lowering& plan) const override {
        return sparse::put_points(*plan.sparse(0), first_, index_tensors(plan, 2, end_ - first_),
                                  *plan.sparse(1));
    }

    /// That of the same write to a dense tensor.
    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        const Points points{first_, {inputs().begin() + 2, inputs().end()}};
        const Expr zeros = full(inputs()[1].shape(), Scalar::zero(grad.dtype()));
        if (input == 0) return put_points(grad, points, zeros);

        const Shape& shape = type().shape;
        const Shape extents(shape.begin() + static_cast<Index>(first_),
                            shape.begin() + static_cast<Index>(end_));
        const Points alone{0, points.indices};
        const Expr positions = iota({points.count()});
        const Expr writers = put_points(full(extents, Scalar::integer(0)), alone, positions);
        const Expr survives = op::eq(take_points(writers, alone), positions);
        Shape line(zeros.rank(), 1);
        line[first_] = points.count();
        return where(reshape(survives, line), take_points(grad, points), zeros);
    }

private:
    std::size_t first_;
    std::size_t end_;
};

}  // namespace

Expr take_sparse_points(const Expr& x, const Points& points) {
    return make_node<SparseTake>(x, points);
}

Expr put_sparse_points(const Expr& x, const Points& points, const Expr& values) {
    return make_node<SparsePut>(x, points, values);
}

}  // namespace eindb

#include "core/plan/plan.h"

#include <algorithm>

#include "core/base/job.h"
#include "core/exec/dense/fused.h"
#include "core/exec/dense/pieces.h"
#include "core/exec/scratch.h"
#include "core/graph/node.h"
#include "core/plan/schedule.h"
#include "core/tensor/grain.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

thread_local int computing_forbidden = 0;

/// Stands in for values that nobody will read.
TensorPtr placeholder(const TensorType& type) {
    if (type.layout == Layout::sparse) return sparse::zeros(type.dtype, type.shape);
    return array_tensor(Array::filled(Scalar::zero(type.dtype), type.shape));
}

/// Carries out a schedule: lowers each step to a tensor, and computes those that are held.
class Builder final : public Lowering {
public:
    explicit Builder(Schedule schedule)
        : schedule_(std::move(schedule)), tensors_(schedule_.steps.size()) {}

    std::vector<TensorPtr> build() {
        for (std::size_t index = 0; index < tensors_.size(); ++index) {
            check_job();
            step_ = &schedule_.steps[index];
            if (step_->fused_into != index) continue;
            tensors_[index] = build_step();
            release_inputs(*step_);
            for (const std::size_t member : step_->fusion) {
                if (member != index) release_inputs(schedule_.steps[member]);
            }
        }
        std::vector<TensorPtr> results;
        results.reserve(schedule_.results.size());
        for (const std::size_t result : schedule_.results) results.push_back(tensors_[result]);
        return results;
    }

    TensorPtr input(std::size_t index) const override { return tensors_[step_->inputs[index]]; }
    const Region& window() const override { return *step_->window; }
    bool exceeds_cache(std::size_t index) const override {
        return !stays_cached(schedule_.steps[step_->inputs[index]].footprint);
    }

private:
    TensorPtr build_step() {
        const Node& node = step_->expr.node();
        if (node.held()) return node.held();
        if (!step_->window) return placeholder(node.type());

        TensorPtr tensor = step_->fusion.empty() ? node.lower(*this) : build_fusion();
        if (tensor->type().layout != node.type().layout) {
            tensor = tensor->is_sparse() ? TensorPtr(dense_view(tensor)) : sparse_view(tensor);
        }
        if (!step_->held) return tensor;
        if (step_->piece > 0) {
            // The node does not get this, since it would keep the whole plan alive.
            if (DensePtr pieces = dense::in_pieces(dense_view(tensor), step_->piece)) return pieces;
        }
        tensor = materialize(tensor, window());
        if (shape_of(window()) != tensor->shape()) return tensor;
        node.hold(tensor);
        for (const Expr& original : step_->replaces) original.node().hold(tensor);
        return tensor;
    }

    TensorPtr build_fusion() const {
        const std::vector<std::size_t>& members = step_->fusion;
        std::vector<std::size_t> values;
        std::vector<DensePtr> operands;
        for (const std::size_t member : members) {
            for (const std::size_t input : schedule_.steps[member].inputs) {
                if (schedule_.steps[input].fused_into == members.back()) continue;
                if (std::ranges::find(values, input) != values.end()) continue;
                values.push_back(input);
                operands.push_back(dense_view(tensors_[input]));
            }
        }
        const Index fan_in = shared_fan_in(values);
        values.insert(values.end(), members.begin(), members.end());

        std::vector<dense::Instruction> instructions;
        for (const std::size_t member : members) {
            const Step& step = schedule_.steps[member];
            dense::Instruction instruction{step.expr.node().kernel(), step.expr.dtype(), {}};
            for (const std::size_t input : step.inputs) {
                instruction.arguments.push_back(std::ranges::find(values, input) - values.begin());
            }
            instructions.push_back(std::move(instruction));
        }
        return dense::fuse(std::move(operands), std::move(instructions), window(), fan_in);
    }

    /// The bytes behind each element of the window, in the second heaviest of `operands`.
    Index shared_fan_in(const std::vector<std::size_t>& operands) const {
        Index heaviest = 0;
        Index second = 0;
        for (const std::size_t operand : operands) {
            const Index footprint = schedule_.steps[operand].footprint;
            second = std::max(second, std::min(heaviest, footprint));
            heaviest = std::max(heaviest, footprint);
        }
        const auto elements = try_element_count(shape_of(window()));
        return elements ? second / *elements : 0;
    }

    void release_inputs(const Step& step) {
        for (const std::size_t input : step.inputs) {
            if (--schedule_.steps[input].uses == 0) tensors_[input] = nullptr;
        }
    }

    Schedule schedule_;
    std::vector<TensorPtr> tensors_;
    const Step* step_ = nullptr;
};

std::vector<TensorPtr> build_plan(const std::vector<Expr>& results, bool hold_results) {
    const auto is_held = [](const Expr& x) { return x.node().held() != nullptr; };
    if (computing_forbidden > 0 && !std::ranges::all_of(results, is_held))
        throw ValueNeeded(results);
    return Builder(make_schedule(rewrite(results), hold_results)).build();
}

}  // namespace

ForbidComputing::ForbidComputing() { ++computing_forbidden; }
ForbidComputing::~ForbidComputing() { --computing_forbidden; }

TensorPtr plan(const Expr& x) {
    return x.node().held() ? x.node().held() : build_plan({x}, false).front();
}

std::vector<TensorPtr> plan(const std::vector<Expr>& results) { return build_plan(results, false); }

void hold(const std::vector<Expr>& results) {
    const std::vector<TensorPtr> values = build_plan(results, true);
    for (std::size_t i = 0; i < results.size(); ++i) results[i].node().hold(values[i]);
}

Array evaluate(const Expr& x) {
    if (x.node().held() || x.is_sparse()) return read_all(*dense_view(plan(x)));
    Array values = read_all(*dense_view(plan(x)));
    x.node().hold(array_tensor(values));
    return values;
}

}  // namespace eindb

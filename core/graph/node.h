#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/expr.h"
#include "core/kernels/kernel.h"

namespace eindb {

/// What the planner offers a node that it is lowering.
class Lowering {
public:
    /// An input's values, in the input's own layout. Only the `demand`ed region may be read.
    virtual TensorPtr input(std::size_t index) const = 0;
    DensePtr dense(std::size_t index) const { return dense_view(input(index)); }
    SparsePtr sparse(std::size_t index) const { return sparse_view(input(index)); }

    /// The region of the node's result outside which nothing will be read.
    virtual const Region& window() const = 0;

    /// Whether this input comes from more data than the cache keeps, so that it is best read once.
    virtual bool exceeds_cache(std::size_t index) const = 0;

protected:
    ~Lowering() = default;
};

/// A named way to compute something more cheaply. Gradients never see its work.
struct Rule {
    std::string_view name;
    /// An expression with the type and the values of `x`, if the rule applies to it.
    std::optional<Expr> (*apply)(const Expr& x);
};

/// A primitive of the graph. It knows its type, what it reads, what computes it, and its gradient.
/// The function that builds a node checks the inputs; the node assumes that they are right.
class Node {
public:
    /// The `cost` of anything that should never be computed twice.
    static constexpr int costly = 1000;

    virtual ~Node();
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;

    const TensorType& type() const { return type_; }
    const std::vector<Expr>& inputs() const { return inputs_; }
    /// Grows with each node made, so every input's is smaller than its consumer's.
    std::uint64_t serial() const { return serial_; }

    /// A few words for `explain` and for messages: "sum over axes [0]".
    virtual std::string describe() const = 0;

    /// Makes the tensor that computes this node. It may compute lazily, or everything right now.
    /// A result in the other layout is wrapped in a view, so a dense method serves sparse inputs.
    virtual TensorPtr lower(const Lowering& plan) const = 0;

    /// What `window` of the result needs of an input. By default, all of it.
    virtual Region demand(std::size_t input, const Region& window) const;

    /// Whether reading the result once reads elements of an input many times, as a broadcast does.
    /// The planner then holds that input unless it is cheap.
    virtual bool rereads(std::size_t /*input*/) const { return false; }

    /// The work for one element of the result: 0 for a view, 1 for an addition.
    virtual int cost() const { return costly; }

    /// If the node only runs a kernel on inputs of its own shape, that kernel. The planner fuses
    /// such nodes where their results are dense, and lowers only the others.
    virtual Kernel kernel() const { return nullptr; }

    /// The rules that may replace this node. They are written in operations, which lie above the
    /// planner, so it learns of them here.
    virtual std::span<const Rule> rules() const { return {}; }

    /// The gradient for one floating input, in its shape and dtype, given `grad` for the result
    /// `self`. Empty where none flows. By default it throws `type_error`.
    virtual std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const;

    /// The values, if the node is a leaf or has been held; otherwise null.
    const TensorPtr& held() const { return held_; }
    void hold(TensorPtr values) const { held_ = std::move(values); }

    /// Makes a held node forget its inputs, so that a loop's graph stays small. It then acts as a
    /// leaf, and no gradient flows through it.
    void sever() const;
    bool is_severed() const { return severed_; }

protected:
    /// What a node can read and give. One that only moves elements about takes `any`.
    enum class Elements : std::uint8_t { numbers, any };

    /// A dense type may be of any size, as a number broadcast against a sparse tensor is. Whatever
    /// walks all of one calls `check_dense_extent`. Throws `type_error` for times or strings that
    /// the node does not take, or that would be sparse.
    Node(TensorType type, std::vector<Expr> inputs, Elements elements = Elements::numbers);

private:
    TensorType type_;
    mutable std::vector<Expr> inputs_;
    std::uint64_t serial_;
    mutable TensorPtr held_;
    mutable bool severed_ = false;
};

template <class T, class... Args>
Expr make_node(Args&&... args) {
    return Expr(std::make_shared<const T>(std::forward<Args>(args)...));
}

/// The node of `x` if it is a `T` that still has its inputs, otherwise null.
template <class T>
const T* node_as(const Expr& x) {
    return x.node().is_severed() ? nullptr : dynamic_cast<const T*>(&x.node());
}

/// The same, unless its values are held: going round those would compute them again.
template <class T>
const T* pending_as(const Expr& x) {
    return x.node().held() ? nullptr : node_as<T>(x);
}

}  // namespace eindb

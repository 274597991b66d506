#pragma once

#include <memory>
#include <utility>

#include "core/tensor/tensor.h"

namespace eindb {

class Node;

/// A lazy tensor: a cheap handle to a node of the immutable graph. Its type is settled, and nothing
/// is computed until it is planned. A graph belongs to one request, and one thread at a time.
class Expr {
public:
    explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

    const Node& node() const { return *node_; }
    const TensorType& type() const;
    DType dtype() const { return type().dtype; }
    const Shape& shape() const { return type().shape; }
    std::size_t rank() const { return shape().size(); }
    Layout layout() const { return type().layout; }
    bool is_sparse() const { return layout() == Layout::sparse; }

    /// Whether this is a Python number, whose dtype yields to a tensor's (NEP 50).
    bool is_weak() const;
    /// Whether both are the same node.
    bool is(const Expr& other) const { return node_ == other.node_; }

private:
    friend class Node;
    std::shared_ptr<const Node> node_;
};

/// Values that already exist.
Expr leaf(TensorPtr tensor);
Expr leaf(Array array);

/// `value` everywhere; generated, never stored.
Expr full(Shape shape, const Scalar& value);

/// A Python number: rank 0 and weak.
Expr number(const Scalar& value);
Expr number(double value);

/// The value of an expression made by `full` or `number`.
std::optional<Scalar> constant_value(const Expr& x);

}  // namespace eindb

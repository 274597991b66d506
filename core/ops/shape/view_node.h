#pragma once

#include "core/base/index_map.h"
#include "core/graph/node.h"
#include "core/ops/rewrite/rules.h"

namespace eindb {

/// An input seen through an index map.
class ViewNode : public Node {
public:
    ViewNode(const Expr& x, IndexMap map);

    const IndexMap& map() const { return map_; }

    std::string describe() const override;
    TensorPtr lower(const Lowering& plan) const override;
    Region demand(std::size_t input, const Region& window) const override;
    bool rereads(std::size_t /*input*/) const override { return map_.repeats(); }
    int cost() const override { return 0; }
    std::optional<Expr> vjp(std::size_t input, const Expr& self, const Expr& grad) const override;
    std::span<const Rule> rules() const override { return rewrite_rules(); }

private:
    IndexMap map_;
};

/// The map that cuts to extent 1 each axis along which `x` is known only to repeat.
IndexMap without_repeats(const Expr& x);

/// Undoes `map`, which has no repeats: arranges `values`, in its output's shape, in the shape of
/// the input region that it covers.
Expr unview(const Expr& values, const IndexMap& map);

}  // namespace eindb

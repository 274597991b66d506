#pragma once

#include <fmt/format.h>

#include "core/ops/batched_node.h"
#include "core/ops/rewrite/rules.h"

namespace eindb {

/// For each row of a dense matrix, the positions of its best elements, and then those elements.
class TopOfRows final : public BatchedNode {
public:
    TopOfRows(const Expr& rows, Index count, bool largest)
        : BatchedNode({DType::int64, {rows.shape()[0], 2, count}}, {rows}), largest_(largest) {}

    Index count() const { return type().shape[2]; }
    bool largest() const { return largest_; }

    std::string describe() const override { return fmt::format("top {} of each row", count()); }
    std::span<const Rule> rules() const override { return rewrite_rules(); }

private:
    dense::ItemWork work() const override {
        const Expr& rows = inputs()[0];
        return dense::top_of_rows(rows.dtype(), rows.shape()[1], count(), largest_);
    }

    bool largest_;
};

}  // namespace eindb

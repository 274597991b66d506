#include <algorithm>

#include "core/base/error.h"
#include "core/graph/node.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/sparse/operations.h"
#include "core/tensor/grain.h"

namespace eindb {
namespace {

/// Where the parts of a concatenation lie along its axis.
struct Seams {
    std::size_t axis = 0;
    /// Where each part starts, then where the last ends.
    std::vector<Index> offsets{0};

    std::size_t part_at(Index index) const {
        return std::ranges::upper_bound(offsets, index) - offsets.begin() - 1;
    }

    /// The positions within `region` that fall in a part.
    Region positions_in(std::size_t part, const Region& region) const {
        Region positions = whole(shape_of(region));
        positions[axis] = region[axis].positions_within(offsets[part], offsets[part + 1]);
        return positions;
    }

    /// The same elements, in the part's own coordinates.
    Region within(std::size_t part, const Region& region) const {
        Region own = subregion(region, positions_in(part, region));
        own[axis].start -= offsets[part];
        return own;
    }
};

class ConcatenatedTensor final : public DenseTensor {
public:
    ConcatenatedTensor(const TensorType& type, std::vector<DensePtr> parts, Seams seams)
        : DenseTensor(type.dtype, type.shape), parts_(std::move(parts)), seams_(std::move(seams)) {}

    Array read(const Region& region) const override {
        const Range& range = region[seams_.axis];
        const std::size_t first = seams_.part_at(range.start);
        if (first == seams_.part_at(range.last()))
            return parts_[first]->read(seams_.within(first, region));
        Array out = Array::allocate(dtype(), shape_of(region));
        read_into(region, out);
        return out;
    }

    void read_into(const Region& region, const Array& out) const override {
        const Range& range = region[seams_.axis];
        for (Index done = 0; done < range.count;) {
            const std::size_t part = seams_.part_at(range.at(done));
            const Region positions = seams_.positions_in(part, region);
            parts_[part]->read_into(seams_.within(part, region), out.slice(positions));
            done += positions[seams_.axis].count;
        }
    }

private:
    std::vector<DensePtr> parts_;
    Seams seams_;
};

class ConcatenateNode final : public Node {
public:
    ConcatenateNode(TensorType type, std::vector<Expr> parts, Seams seams)
        : Node(std::move(type), std::move(parts)), seams_(std::move(seams)) {}

    std::string describe() const override {
        return fmt::format("concatenate on axis {}", seams_.axis);
    }
    /// Sparse parts are visited one by one, so doubling again and again must not stay a view.
    int cost() const override { return type().layout == Layout::sparse ? 1 : 0; }

    Region demand(std::size_t input, const Region& window) const override {
        return seams_.within(input, window);
    }

    TensorPtr lower(const Lowering& plan) const override {
        if (type().layout == Layout::sparse) {
            std::vector<SparsePtr> parts(inputs().size());
            for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = plan.sparse(i);
            return sparse::concatenate(std::move(parts), seams_.axis);
        }
        std::vector<DensePtr> parts(inputs().size());
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const Region needed = demand(i, plan.window());
            parts[i] = is_empty(needed) ? plan.dense(i) : in_row_major(plan.dense(i), needed);
        }
        return std::make_shared<ConcatenatedTensor>(type(), std::move(parts), seams_);
    }

    std::optional<Expr> vjp(std::size_t input, const Expr& /*self*/,
                            const Expr& grad) const override {
        return narrow(grad, seams_.axis, seams_.offsets[input],
                      inputs()[input].shape()[seams_.axis]);
    }

private:
    Seams seams_;
};

void check_parts_exist(const std::vector<Expr>& parts) {
    if (parts.empty()) fail(ErrorCode::bad_request, "there must be at least one tensor to join");
}

}  // namespace

Expr concatenate(const std::vector<Expr>& parts, std::size_t axis) {
    check_parts_exist(parts);
    TensorType type{result_dtype(parts), parts[0].shape(), Layout::sparse};
    normalize_axis(static_cast<Index>(axis), type.shape.size());

    Seams seams{axis};
    std::vector<Expr> promoted;
    for (const Expr& part : parts) {
        if (part.rank() == type.shape.size()) type.shape[axis] = part.shape()[axis];
        if (part.shape() != type.shape) {
            fail(ErrorCode::shape_mismatch,
                 "cannot join {} and {} on axis {}: all other axes must match",
                 to_string(parts[0].shape()), to_string(part.shape()), axis);
        }
        if (!part.is_sparse()) type.layout = Layout::dense;
        seams.offsets.push_back(checked_add(seams.offsets.back(), part.shape()[axis]));
        promoted.push_back(cast(part, type.dtype));
    }
    type.shape[axis] = seams.offsets.back();
    return make_node<ConcatenateNode>(std::move(type), std::move(promoted), std::move(seams));
}

Expr stack(const std::vector<Expr>& parts, std::size_t axis) {
    check_parts_exist(parts);
    std::vector<Expr> expanded;
    for (const Expr& part : parts) {
        if (part.shape() != parts[0].shape()) {
            fail(ErrorCode::shape_mismatch, "cannot stack {} and {}: the shapes must be equal",
                 to_string(parts[0].shape()), to_string(part.shape()));
        }
        expanded.push_back(expand_dims(part, {axis}));
    }
    return concatenate(expanded, axis);
}

}  // namespace eindb

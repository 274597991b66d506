#include "core/exec/sparse/operations.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {
namespace {

/// A row-major position in a shape of any size.
class WidePosition {
public:
    void multiply_add(Index factor, Index term) {
        Wide carry = static_cast<Wide>(term);
        for (std::uint64_t& limb : limbs_) {
            carry += Wide{limb} * static_cast<std::uint64_t>(factor);
            limb = static_cast<std::uint64_t>(carry);
            carry >>= 64U;
        }
        if (carry != 0) limbs_.push_back(static_cast<std::uint64_t>(carry));
    }

    /// Returns the remainder.
    Index divide(Index divisor) {
        Wide remainder = 0;
        for (std::size_t i = limbs_.size(); i-- > 0;) {
            const Wide dividend = (remainder << 64U) | limbs_[i];
            limbs_[i] = static_cast<std::uint64_t>(dividend / static_cast<std::uint64_t>(divisor));
            remainder = dividend % static_cast<std::uint64_t>(divisor);
        }
        return static_cast<Index>(remainder);
    }

private:
    using Wide = __uint128_t;

    std::vector<std::uint64_t> limbs_;  // The least significant first.
};

Coordinate reshape_coordinate(const Coordinate& coordinate, const Shape& from, const Shape& to) {
    WidePosition position;
    for (std::size_t axis = 0; axis < from.size(); ++axis) {
        position.multiply_add(from[axis], coordinate[axis]);
    }
    Coordinate reshaped(to.size());
    for (std::size_t axis = to.size(); axis-- > 0;) reshaped[axis] = position.divide(to[axis]);
    return reshaped;
}

Entries reshape_entries(const Entries& entries, const Shape& from, const Shape& to) {
    if (try_element_count(from)) {
        return {coordinates_of(offsets_of(entries, row_major_strides(from)), to), entries.values};
    }
    Entries out{Array::allocate(DType::int64, {std::ssize(to), entries.count()}), entries.values};
    for (Index i = 0; i < entries.count(); ++i) {
        const Coordinate reshaped = reshape_coordinate(coordinate_at(entries, i), from, to);
        for (std::size_t axis = 0; axis < to.size(); ++axis)
            out.mutable_axis(axis)[i] = reshaped[axis];
    }
    return out;
}

class Reshaped final : public SparseTensor {
public:
    Reshaped(SparsePtr base, Shape shape)
        : SparseTensor(base->dtype(), std::move(shape)), base_(std::move(base)) {}

    /// A reshape keeps the order, so a region lies between its corners in the base too.
    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        const Shape& from = base_->shape();
        Cursor span = scan_between(base_, reshape_coordinate(first_corner(region), shape(), from),
                                   reshape_coordinate(last_corner(region), shape(), from));
        Cursor reshaped = transformed(std::move(span), [from, to = shape()](const Entries& batch) {
            return reshape_entries(batch, from, to);
        });
        if (region == whole(shape())) return reshaped;
        return filtered(std::move(reshaped), region);
    }

    std::optional<Index> known_count() const override { return base_->known_count(); }

private:
    SparsePtr base_;
};

}  // namespace

SparsePtr reshape(SparsePtr x, Shape shape) {
    if (is_empty(whole(shape))) return zeros(x->dtype(), std::move(shape));
    if (x->shape() == shape) return x;
    return std::make_shared<Reshaped>(std::move(x), std::move(shape));
}

}  // namespace eindb::sparse

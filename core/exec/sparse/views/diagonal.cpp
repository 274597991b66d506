#include "core/base/axes.h"
#include "core/exec/sparse/views/view.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {
namespace {

/// The entries whose numbers on two axes are equal, without the later of those axes.
class Diagonal final : public SparseTensor {
public:
    Diagonal(SparsePtr x, std::size_t kept, std::size_t dropped)
        : SparseTensor(x->dtype(), pick(x->shape(), axes_except({dropped}, x->rank()))),
          x_(std::move(x)),
          kept_(kept),
          dropped_(dropped) {}

    Cursor scan(const Region& region) const override {
        if (is_empty(region)) return no_entries();
        Region square = region;
        square.insert(square.begin() + dropped_, region[kept_]);
        return transformed(x_->scan(square), [this,
                                              self = shared_from_this()](const Entries& batch) {
            return with_axes(take(batch, on_diagonal(batch)), axes_except({dropped_}, x_->rank()));
        });
    }

private:
    Positions on_diagonal(const Entries& batch) const {
        const Index* a = batch.axis(kept_);
        const Index* b = batch.axis(dropped_);
        Positions positions;
        for (Index i = 0, count = batch.count(); i < count; ++i) {
            if (a[i] == b[i]) positions.push_back(static_cast<std::uint32_t>(i));
        }
        return positions;
    }

    SparsePtr x_;
    std::size_t kept_;
    std::size_t dropped_;
};

}  // namespace

/// The two axes were usually moved last just for this, so it filters first and transposes the rest.
SparsePtr diagonal(const SparsePtr& x) {
    const std::size_t rank = x->rank();
    auto [ordered, order] = untransposed(x);
    const Axes place = inverse_of(order);
    const auto [kept, dropped] = std::minmax(place[rank - 2], place[rank - 1]);
    order[kept] = rank - 2;
    order.erase(order.begin() + dropped);
    return transposed(std::make_shared<Diagonal>(ordered, kept, dropped), inverse_of(order));
}

}  // namespace eindb::sparse

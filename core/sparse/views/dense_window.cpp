#include "core/sparse/views/dense_window.h"

#include "core/sparse/axes.h"

namespace eindb::sparse {
namespace {

class DenseWindow final : public DenseTensor {
public:
    DenseWindow(DensePtr x, Region window, Axes permutation)
        : DenseTensor(x->dtype(), pick(shape_of(window), permutation)),
          x_(std::move(x)),
          window_(std::move(window)),
          permutation_(std::move(permutation)) {}

    Array read(const Region& region) const override {
        const Region source = subregion(window_, pick(region, inverse_of(permutation_)));
        return x_->read(source).transposed(permutation_);
    }

    Shape grain() const override { return pick(x_->grain(), permutation_); }

private:
    DensePtr x_;
    Region window_;
    Axes permutation_;
};

}  // namespace

DensePtr dense_window(const DensePtr& x, const Region& region) {
    if (region == whole(x->shape())) return x;
    return std::make_shared<DenseWindow>(x, region, all_axes(x->rank()));
}

DensePtr dense_transposed(const DensePtr& x, const Axes& permutation) {
    if (permutation == all_axes(x->rank())) return x;
    return std::make_shared<DenseWindow>(x, whole(x->shape()), permutation);
}

}  // namespace eindb::sparse

#include "core/base/settings.h"
#include "core/exec/sparse/operations.h"
#include "core/tensor/cursors.h"

namespace eindb::sparse {
namespace {

class Identity final : public SparseTensor {
public:
    explicit Identity(Index size) : SparseTensor(DType::boolean, {size, size}) {}

    Cursor scan(const Region& region) const override {
        const std::optional<Region> common = intersection({region[0]}, {region[1]});
        if (!common) return no_entries();
        const Range diagonal = common->front();
        check_dense_extent({diagonal.count});
        const Index size = batch_entries();
        return chained(ceil_div(diagonal.count, size), [=](Index batch) {
            const Index first = batch * size;
            const Index count = std::min(size, diagonal.count - first);
            const Array ones = Array::filled(Scalar::boolean(true), {count}).contiguous();
            const Entries line = grid_entries({{diagonal.at(first), count, diagonal.step}}, ones);
            return one_batch(with_axes(line, {0, 0}));
        });
    }

    std::optional<Index> known_count() const override { return shape()[0]; }
};

}  // namespace

SparsePtr identity(Index size) { return std::make_shared<Identity>(size); }

}  // namespace eindb::sparse

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/base/job.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/plan/plan.h"
#include "core/tensor/staging.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

void list_entries(const SparseTensor& x, Index limit, DenseWriter& out) {
    const auto cursor = x.scan(whole(x.shape()));
    while (limit > 0) {
        check_job();
        const std::optional<Entries> entries = cursor->next();
        if (!entries) break;
        const Index count = std::min(limit, entries->count());
        const Array rows = entries->slice(0, count).coordinates.transposed({1, 0}).contiguous();
        out.write({rows.data(), rows.size_bytes()});
        limit -= count;
    }
}

/// Moves `coordinate` on by `steps` in row-major order, dividing only where it carries.
void step_coordinate(Coordinate& coordinate, const Shape& shape, Index steps) {
    std::size_t axis = shape.size() - 1;
    coordinate[axis] += steps;
    for (; axis > 0 && coordinate[axis] >= shape[axis]; --axis) {
        coordinate[axis - 1] += coordinate[axis] / shape[axis];
        coordinate[axis] %= shape[axis];
    }
}

void list_true_elements(const DensePtr& mask, Index limit, DenseWriter& out) {
    constexpr Index run = 4096;
    const Shape& shape = mask->shape();
    std::vector<Index> hits(run);
    std::vector<Index> rows(run * shape.size());
    Coordinate coordinate(shape.size());
    RowMajorReader reader(mask);
    while (limit > 0) {
        const std::optional<Array> band = reader.next();
        if (!band) break;
        const auto* flags = band->data<std::uint8_t>();
        const Index size = band->size();
        for (Index first = 0; first < size; first += run) {
            const Index length = std::min(run, size - first);
            Index count = 0;
            if (std::memchr(flags + first, 1, length) != nullptr) {
                for (Index i = 0; i < length; ++i) {
                    hits[count] = i;
                    count += flags[first + i];
                }
            }
            count = std::min(count, limit);
            limit -= count;

            Index position = 0;
            Index* next = rows.data();
            for (const Index hit : std::span(hits).first(count)) {
                step_coordinate(coordinate, shape, hit - std::exchange(position, hit));
                for (const Index index : coordinate) *next++ = index;
            }
            step_coordinate(coordinate, shape, length - position);
            if (count > 0) out.write(std::as_bytes(std::span(rows.data(), next)));
        }
    }
}

}  // namespace

Expr argwhere(const Expr& x, std::optional<Index> limit) {
    const Index most = limit.value_or(std::numeric_limits<Index>::max());
    const Expr mask = cast(x, DType::boolean);
    if (x.rank() == 0) {
        return full({most > 0 && evaluate(mask).item().to_bool() ? 1 : 0, 0}, Scalar::integer(0));
    }
    const auto out = scratch().dense_writer(DType::int64, {0, static_cast<Index>(x.rank())});
    if (try_element_count(x.shape()) != 0) {
        const TensorPtr values = plan(mask);
        if (values->is_sparse()) {
            list_entries(*sparse_view(values), most, *out);
        } else {
            list_true_elements(dense_view(values), most, *out);
        }
    }
    return leaf(out->finish());
}

}  // namespace eindb

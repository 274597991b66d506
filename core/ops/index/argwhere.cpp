#include <limits>

#include "core/exec/indices.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/plan/plan.h"

namespace eindb {

Expr argwhere(const Expr& x, std::optional<Index> limit) {
    const Index most = limit.value_or(std::numeric_limits<Index>::max());
    const Expr mask = cast(x, DType::boolean);
    if (x.rank() == 0) {
        return full({most > 0 && evaluate(mask).item().to_bool() ? 1 : 0, 0}, Scalar::integer(0));
    }
    if (try_element_count(x.shape()) == 0)
        return leaf(Array::allocate(DType::int64, {0, std::ssize(x.shape())}));
    return leaf(true_coordinates(plan(mask), most));
}

}  // namespace eindb

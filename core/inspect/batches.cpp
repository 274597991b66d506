#include "core/inspect/batches.h"

#include <algorithm>
#include <vector>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/base/settings.h"
#include "core/ops/elementwise.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

using VisitBatch = std::function<void(Index, const Array&)>;

void for_each_box(const DenseTensor& tensor, Index runs, const VisitBatch& visit) {
    check_dense_extent(tensor.shape());
    const Grid grid = boxes(tensor);
    const Index per_run = std::max<Index>(ceil_div(grid.size(), runs), 1);
    const CountedLoop loop(grid.size());
    parallel_for(ceil_div(grid.size(), per_run), [&](Index run) {
        for (Index box = run * per_run; box < std::min((run + 1) * per_run, grid.size()); ++box) {
            const CountedLoop::Step step(loop);
            check_job();
            const Array values = tensor.read(grid.region(box));
            visit(run, values.reshaped({values.size()}));
        }
    });
}

void for_each_entry_batch(const SparseTensor& tensor, Index runs, const VisitBatch& visit) {
    const std::size_t at_once = std::min<Index>(runs, 16);
    const auto cursor = tensor.scan(whole(tensor.shape()));
    for (bool more = true; more;) {
        std::vector<Array> batches;
        while (more && batches.size() < at_once) {
            const std::optional<Entries> entries = cursor->next();
            more = entries.has_value();
            if (more) batches.push_back(entries->values);
        }
        parallel_for(std::ssize(batches), [&](Index run) { visit(run, batches[run]); });
    }
}

}  // namespace

void for_each_batch(const TensorPtr& tensor, Index runs, const VisitBatch& visit) {
    if (tensor->is_sparse()) return for_each_entry_batch(*sparse_view(tensor), runs, visit);
    for_each_box(*dense_view(tensor), runs, visit);
}

Expr real_values(const Expr& x) {
    require_numeric(x.dtype());
    return is_complex(x.dtype()) ? op::abs(x) : x;
}

}  // namespace eindb

#include "core/inspect/batches.h"

#include <algorithm>
#include <vector>

#include "core/base/job.h"
#include "core/base/parallel.h"
#include "core/base/progress.h"
#include "core/ops/elementwise.h"
#include "core/tensor/cursors.h"
#include "core/tensor/traverse.h"

namespace eindb {
namespace {

using VisitBatch = std::function<void(Index, const Array&)>;

void for_each_box(const DenseTensor& tensor, Index runs, const VisitBatch& visit) {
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
    const Index at_once = std::min<Index>(runs, 16);
    const sparse::Cursor cursor = sparse::scan_all(tensor);
    for (Index count = at_once; count == at_once;) {
        const std::vector<Entries> batches = sparse::next_batches(*cursor, at_once);
        count = std::ssize(batches);
        parallel_for(count, [&](Index run) { visit(run, batches[run].values); });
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

#include "core/inspect/statistics.h"

#include <vector>

#include "core/base/settings.h"
#include "core/exec/dense/block_statistics.h"
#include "core/inspect/batches.h"
#include "core/ops/rewrite/stored_source.h"
#include "core/plan/plan.h"

namespace eindb {

Statistics statistics_of(const Expr& x) {
    const std::optional<StoredSource> source = StoredSource::of(x);
    if (source && source->has_whole_blocks() && source->tensor->dtype() == x.dtype()) {
        check_dense_extent(x.shape());
        return dense::region_statistics(*source->tensor, *source->region, Wanted::all_but_totals);
    }

    const TensorPtr tensor = plan(real_values(x));
    std::vector<Statistics> runs(64);
    for_each_batch(tensor, std::ssize(runs), [&](Index run, const Array& values) {
        runs[run].add(statistics_of(values, Wanted::all_but_totals));
    });
    Statistics all;
    for (const Statistics& run : runs) all.add(run);
    all.add(Statistics::of_zeros(tensor->dtype(), cell_count<long double>(x.shape()) - all.listed));
    return all;
}

}  // namespace eindb

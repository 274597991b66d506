#pragma once

#include <functional>

#include "core/base/shape.h"

namespace eindb {

/// Runs `body(0)` to `body(count - 1)` on the compute threads, the caller's included, handing the
/// items out in order. Calls may nest. If items throw, the rest are skipped and the exception of
/// the lowest item is rethrown.
void parallel_for(Index count, const std::function<void(Index)>& body);

/// How many items can run at once. Use it to size batches, never to shape arithmetic: results must
/// have the same bits at any thread count.
Index thread_count();

}  // namespace eindb

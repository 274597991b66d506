#include "core/value/node_memory.h"

#include "core/base/error.h"
#include "core/base/settings.h"

namespace eindb {

Reservation reserve_nodes(std::size_t parts) {
    constexpr std::size_t too_few_to_count = 1024;
    if (parts > settings().max_graph_nodes) {
        fail(ErrorCode::too_large, "{} separate tensors are too many; reshape one instead", parts);
    }
    if (parts <= too_few_to_count) return {};
    return Reservation::require(parts * node_bytes, "so many separate tensors");
}

}  // namespace eindb

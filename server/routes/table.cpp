#include "server/routes/table.h"

namespace eindb::server {

std::span<const Route> routes() {
    static const Routes table = [] {
        Routes all;
        for (const auto rows_of_file : route_files) {
            for (Route& route : rows_of_file()) all.push_back(std::move(route));
        }
        for (Route& route : all) {
            const bool reads =
                route.access == AccessLevel::read || route.access == AccessLevel::call;
            if (reads && route.queue != QueueKind::none)
                route.parameters.push_back(&parameter::min_commit);
            route.parameters.push_back(&parameter::timeout);
        }
        return all;
    }();
    return table;
}

}  // namespace eindb::server

#pragma once

// The route table. Each file in this folder holds some handlers and their rows.

#include <array>
#include <span>

#include "server/request/route.h"

namespace eindb::server {

Routes query_routes();
Routes value_routes();
Routes metadata_routes();
Routes transaction_routes();
Routes tag_routes();
Routes history_routes();
Routes fork_routes();
Routes context_routes();
Routes request_routes();
Routes program_routes();
Routes token_routes();
Routes import_export_routes();
Routes stream_routes();
Routes zarr_routes();
Routes tinychain_routes();
Routes openapi_routes();
Routes monitoring_routes();
Routes console_routes();

/// A request is matched in this order, so the most frequent come first.
inline constexpr std::array route_files{
    query_routes,   value_routes,      program_routes,   metadata_routes, transaction_routes,
    tag_routes,     history_routes,    fork_routes,      context_routes,  import_export_routes,
    stream_routes,  zarr_routes,       tinychain_routes, request_routes,  token_routes,
    openapi_routes, monitoring_routes, console_routes,
};

/// The rows of all those files.
std::span<const Route> routes();

}  // namespace eindb::server

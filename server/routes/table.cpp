// The route table.

#include "server/route.h"
#include "server/routes/handlers.h"
#include "server/routes/parameters.h"

namespace eindb::server {
namespace {

Parameters operator+(Parameters some, const Parameters& more) {
    some.insert(some.end(), more.begin(), more.end());
    return some;
}

std::vector<Route> make_routes() {
    namespace p = parameter;
    const Parameters reading{&p::commit, &p::at, &p::txn};
    const Parameters reading_one = reading + Parameters{&p::version};
    const Parameters writing{&p::message, &p::txn};
    const Parameters decoding{&p::format,  &p::dtype, &p::shape,     &p::layout,  &p::member,
                              &p::columns, &p::skip,  &p::separator, &p::decimal, &p::header};
    const Parameters encoding{&p::format, &p::nonfinite, &p::nested, &p::scalar,
                              &p::vmin,   &p::vmax,      &p::width,  &p::height};

    // clang-format off
    return {
        {.methods = "GET", .path = "/v1/tensors/{name}", .access = Access::read,
         .handle = get_tensor, .id = "get_tensor", .summary = "Read a tensor, or a slice of it",
         .parameters = Parameters{&p::slice, &p::layout} + encoding + reading_one,
         .gives = Payload::result, .statuses = {200, 304}},
        {.methods = "POST PUT", .path = "/v1/query", .access = Access::read,
         .handle = run_query, .id = "query", .summary = "Run a program as one transaction",
         .parameters = Parameters{&p::dry_run, &p::discard, &p::explain, &p::message} + encoding + reading,
         .takes = Payload::program, .gives = Payload::result},
        {.methods = "PUT", .path = "/v1/tensors/{name}", .access = Access::write,
         .handle = put_tensor, .id = "put_tensor",
         .summary = "Create or replace a tensor; without a body, create zeros",
         .parameters = Parameters{&p::chain} + decoding + writing,
         .takes = Payload::tensor, .gives = Payload::info, .statuses = {200, 201}},
        {.methods = "PATCH", .path = "/v1/tensors/{name}", .access = Access::write,
         .handle = patch_tensor, .id = "patch_tensor", .summary = "Set or add to part of a tensor",
         .parameters = Parameters{&p::slice, &p::op} + decoding + writing,
         .takes = Payload::tensor, .gives = Payload::info},
        {.methods = "DELETE", .path = "/v1/tensors/{name}", .access = Access::write,
         .handle = delete_tensor, .id = "delete_tensor", .summary = "Delete a tensor",
         .parameters = Parameters{&p::force} + writing, .gives = Payload::none, .statuses = {204}},
        {.methods = "POST PUT", .path = "/v1/tensors/{name}/append", .access = Access::write,
         .handle = append_to_tensor, .id = "append", .summary = "Append rows along axis 0",
         .parameters = Parameters{&p::chain} + decoding + writing,
         .takes = Payload::tensor, .gives = Payload::appended},
        {.methods = "GET", .path = "/v1/tensors/{name}/summary", .access = Access::read,
         .handle = get_summary, .id = "get_summary", .summary = "Summarise a tensor's values",
         .parameters = Parameters{&p::slice, &p::depth, &p::verbose, &p::color, &p::format} + reading_one,
         .gives = Payload::summary, .statuses = {200, 304}},

        {.methods = "GET", .path = "/v1/tensors", .access = Access::read,
         .handle = list_tensors, .id = "list_tensors", .summary = "List tensors in name order",
         .parameters = Parameters{&p::prefix, &p::after, &p::limit} + reading, .gives = Payload::listing},
        {.methods = "GET", .path = "/v1/tensors/{name}/info", .access = Access::read,
         .handle = get_info, .id = "get_info", .summary = "Describe a tensor",
         .parameters = reading_one, .gives = Payload::info},
        {.methods = "PATCH", .path = "/v1/tensors/{name}/info", .access = Access::write,
         .handle = patch_info, .id = "patch_info", .summary = "Change a tensor's attrs, dims or chain",
         .parameters = writing, .takes = Payload::info_patch, .gives = Payload::info},
        {.methods = "GET", .path = "/v1/tensors/{name}/history", .access = Access::read,
         .handle = get_history, .id = "get_history", .summary = "List a tensor's kept versions",
         .parameters = Parameters{&p::before, &p::limit} + reading_one, .gives = Payload::history},
        {.methods = "DELETE", .path = "/v1/tensors/{name}/history", .access = Access::write,
         .handle = prune_history, .id = "prune_history", .summary = "Drop old versions of a tensor",
         .parameters = Parameters{&p::before} + writing, .gives = Payload::none, .statuses = {204}},
        {.methods = "GET", .path = "/v1/tensors/{name}/verify", .access = Access::read,
         .handle = verify_tensor, .id = "verify", .summary = "Check a tensor's checksums and hashes",
         .parameters = reading_one, .gives = Payload::verdict},

        {.methods = "POST", .path = "/v1/transactions", .access = Access::write,
         .handle = begin_transaction, .id = "begin", .summary = "Open a transaction",
         .parameters = {&p::message}, .gives = Payload::transaction, .statuses = {201}},
        {.methods = "POST", .path = "/v1/transactions/{id}/commit", .access = Access::write,
         .handle = commit_transaction, .id = "commit", .summary = "Commit a transaction",
         .parameters = {&p::message}, .gives = Payload::commit},
        {.methods = "DELETE", .path = "/v1/transactions/{id}", .access = Access::write,
         .handle = abort_transaction, .id = "abort", .summary = "Abandon a transaction",
         .gives = Payload::none, .statuses = {204}},
        {.methods = "POST", .path = "/v1/snapshots", .access = Access::read,
         .handle = create_snapshot, .id = "create_snapshot", .summary = "Keep the latest commit readable",
         .parameters = {&p::ttl}, .gives = Payload::snapshot, .statuses = {201}},
        {.methods = "DELETE", .path = "/v1/snapshots/{id}", .access = Access::read,
         .handle = end_snapshot, .id = "end_snapshot", .summary = "End a snapshot",
         .gives = Payload::none, .statuses = {204}},
        {.methods = "POST", .path = "/v1/revert", .access = Access::write,
         .handle = revert_tensors, .id = "revert", .summary = "Write a past state as new versions",
         .parameters = Parameters{&p::prefix, &p::commit, &p::at} + writing, .gives = Payload::commit},

        {.methods = "POST PUT", .path = "/v1/import", .access = Access::write,
         .handle = import_tensors, .id = "import", .summary = "Store a file's tensors in one commit",
         .parameters = Parameters{&p::prefix, &p::chain, &p::format} + writing,
         .takes = Payload::archive, .gives = Payload::commit},
        {.methods = "GET", .path = "/v1/export", .access = Access::read,
         .handle = export_tensors, .id = "export", .summary = "Read many tensors as one file",
         .parameters = Parameters{&p::prefix, &p::format} + reading, .gives = Payload::archive},
        {.methods = "GET", .path = "/v1/backup", .access = Access::read,
         .handle = get_backup, .id = "backup", .summary = "Copy the database as a tar stream",
         .gives = Payload::bytes},
        {.methods = "GET", .path = "/zarr/{key...}", .access = Access::read,
         .handle = get_zarr, .id = "zarr", .summary = "Read the dense tensors as Zarr v3",
         .parameters = {&p::commit, &p::at}, .gives = Payload::bytes},
        {.methods = "GET", .path = "/v1/commits/{commit}/zarr/{key...}", .access = Access::read,
         .handle = get_pinned_zarr, .id = "pinned_zarr", .summary = "Read one commit as Zarr v3",
         .gives = Payload::bytes},

        {.methods = "POST", .path = "/transact/hypothetical", .access = Access::read,
         .handle = run_hypothetical, .id = "tinychain_graph", .summary = "Run a TinyChain op graph",
         .takes = Payload::json, .gives = Payload::json, .describe_error = tinychain_error},
        {.methods = "GET POST PUT", .path = "/state/{path...}", .access = Access::read,
         .handle = call_state, .id = "tinychain_state", .summary = "Call a TinyChain constructor",
         .parameters = {&p::key}, .takes = Payload::json, .gives = Payload::json,
         .describe_error = tinychain_error},
        {.methods = "GET POST", .path = "/service/{path...}", .access = Access::read,
         .handle = call_service, .id = "tinychain_call", .summary = "Call a TinyChain service",
         .parameters = {&p::key}, .takes = Payload::json, .gives = Payload::json,
         .describe_error = tinychain_error},
        {.methods = "PUT", .path = "/service/{path...}", .access = Access::write,
         .handle = call_service, .id = "tinychain_put", .summary = "Install or write a TinyChain service",
         .parameters = {&p::key}, .takes = Payload::json, .gives = Payload::json,
         .describe_error = tinychain_error},

        {.methods = "GET", .path = "/v1/operations", .access = Access::read,
         .handle = list_operations, .id = "list_operations", .summary = "List what programs can call"},
        {.methods = "GET", .path = "/openapi.json", .access = Access::read,
         .handle = get_openapi, .id = "openapi", .summary = "Describe this API"},
        {.methods = "GET", .path = "/metrics", .access = Access::read,
         .handle = get_metrics, .id = "metrics", .summary = "Report metrics for Prometheus",
         .gives = Payload::text, .queues = false},
        {.methods = "GET", .path = "/health", .access = Access::open,
         .handle = get_health, .id = "health", .summary = "Show that the server is alive",
         .queues = false},
        {.methods = "GET", .path = "/", .access = Access::open,
         .handle = get_console, .id = "console", .summary = "Open the web console",
         .gives = Payload::bytes, .queues = false},
        {.methods = "GET", .path = "/console/{file}", .access = Access::open,
         .handle = get_console_file, .id = "console_file", .summary = "Read a file of the web console",
         .gives = Payload::bytes, .queues = false},
    };
    // clang-format on
}

}  // namespace

std::span<const Route> routes() {
    static const std::vector<Route> table = make_routes();
    return table;
}

}  // namespace eindb::server

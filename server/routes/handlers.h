#pragma once

// The handlers that the route table names, by the file that holds them.

#include "server/route.h"

namespace eindb::server {

class Call;

// values.cpp
void get_tensor(Call& call);
void get_summary(Call& call);
void put_tensor(Call& call);
void patch_tensor(Call& call);
void append_to_tensor(Call& call);
void delete_tensor(Call& call);

// metadata.cpp
void list_tensors(Call& call);
void get_info(Call& call);
void patch_info(Call& call);
void get_history(Call& call);
void prune_history(Call& call);
void verify_tensor(Call& call);

// query.cpp
void run_query(Call& call);
void list_operations(Call& call);

// transactions.cpp
void begin_transaction(Call& call);
void commit_transaction(Call& call);
void abort_transaction(Call& call);
void create_snapshot(Call& call);
void end_snapshot(Call& call);
void revert_tensors(Call& call);

// archives.cpp
void import_tensors(Call& call);
void export_tensors(Call& call);
void get_backup(Call& call);

// zarr.cpp
void get_zarr(Call& call);
void get_pinned_zarr(Call& call);

// tinychain.cpp
void run_hypothetical(Call& call);
void call_state(Call& call);
void call_service(Call& call);
ErrorReply tinychain_error(const Error& error);

// monitoring.cpp
void get_health(Call& call);
void get_metrics(Call& call);

// ../console/console.cpp
void get_console(Call& call);
void get_console_file(Call& call);

// openapi.cpp
void get_openapi(Call& call);

}  // namespace eindb::server

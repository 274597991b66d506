#pragma once

// What a caller may know of the stored programs.

#include <string_view>

#include "server/request/request.h"
#include "server/routes/common/json.h"

namespace eindb::server {

/// `{"name", "description", "parameters": [{"name", "default"}]}`.
Json program_json(std::string_view name, const language::StoredProgram& program);

/// The same for each that the request's token may call, in name order.
Json callable_programs(const Request& request);

}  // namespace eindb::server

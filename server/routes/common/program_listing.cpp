#include "server/routes/common/program_listing.h"

#include "core/base/job.h"

namespace eindb::server {

Json program_json(std::string_view name, const language::StoredProgram& program) {
    Json parameters = Json::array();
    for (const auto& parameter : program.parameters()) {
        parameters.push_back(
            {{"name", parameter.name}, {"default", or_null(parameter.default_text)}});
    }
    return {{"name", name},
            {"description", or_null(program.description())},
            {"parameters", parameters}};
}

Json callable_programs(const Request& request) {
    const auto view = request.database().read({});
    Json rows = Json::array();
    for (const std::string& name : Programs::names(*view)) {
        check_job();
        if (request.token() != nullptr && !request.token()->may_call(name)) continue;
        try {
            rows.push_back(program_json(name, request.programs().find(*view, name)->parsed));
        } catch (const Error& error) {
            // It was stored under wider limits. Calling it says so, and the others are still
            // listed.
            if (error.code() != ErrorCode::too_large) throw;
            rows.push_back(
                {{"name", name}, {"description", Json()}, {"parameters", Json::array()}});
        }
    }
    return rows;
}

}  // namespace eindb::server

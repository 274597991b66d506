#include "clients/cli/command.h"

#include <clocale>
#include <cstdio>

#include "clients/cli/terminal/failure.h"

namespace eindb::cli {

namespace {

constexpr int failed_status = 1;
constexpr int interrupted_status = 130;

}  // namespace

void invoke(Action action, const CommandContext& invocation) {
    // The line editor and the width of table cells depend on the locale's encoding.
    std::setlocale(LC_CTYPE, "");
    try {
        HttpClient server(invocation.endpoint);
        action(server, invocation.arguments);
        if (std::fflush(stdout) != 0) throw system_failure("write", "the output");
    } catch (const Interrupted& interrupted) {
        report(interrupted);
        throw CLI::RuntimeError(interrupted_status);
    } catch (const Failure& failure) {
        report(failure);
        throw CLI::RuntimeError(failed_status);
    }
}

void add_endpoint_options(CLI::App& app, Endpoint& endpoint) {
    app.add_option("--url", endpoint.url, "The server (EINDB_URL; default " + Endpoint{}.url + ")");
    app.add_option("--token", endpoint.token, "Its token, if it has one (EINDB_TOKEN)");
    app.add_option("--ca-file", endpoint.ca_file, "Certificates to trust (EINDB_CA_FILE)");
    app.add_option("--retries", endpoint.retries,
                   "How often to try again if the connection is lost or the server is busy")
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
}

}  // namespace eindb::cli

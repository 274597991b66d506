// Serves the web console's files.

#include <algorithm>
#include <string>

#include "server/console/files.h"
#include "server/request/request.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace {

/// Only the console's own files and the API; no inline code, no framing, and no markup from
/// strings.
constexpr const char* content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

std::string_view console_media_type(std::string_view name) {
    if (name.ends_with(".html")) return "text/html; charset=utf-8";
    if (name.ends_with(".css")) return "text/css; charset=utf-8";
    if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
    if (name.ends_with(".svg")) return "image/svg+xml";
    return "application/octet-stream";
}

void reply_console_file(Request& request, std::string_view name) {
    const auto files = console_files();
    const auto file = std::find_if(files.begin(), files.end(),
                                   [&](const ConsoleFile& each) { return each.name == name; });
    if (file == files.end()) fail(ErrorCode::not_found, "the console has no file '{}'", name);
    request.set_header("Content-Security-Policy", content_security_policy);
    request.set_header("Cache-Control", "no-cache");
    request.reply(200, console_media_type(name), file->content);
}

void get_console(Request& request) { reply_console_file(request, "index.html"); }

void get_console_file(Request& request) { reply_console_file(request, request.path_argument(0)); }

}  // namespace

Routes console_routes() {
    return {
        {.methods = "GET",
         .path = "/",
         .access = AccessLevel::open,
         .handle = get_console,
         .id = "console",
         .summary = "Open the web console",
         .gives = payload::bytes,
         .queue = QueueKind::none},
        {.methods = "GET",
         .path = "/console/{file}",
         .access = AccessLevel::open,
         .handle = get_console_file,
         .id = "console_file",
         .summary = "Read a file of the web console",
         .gives = payload::bytes,
         .queue = QueueKind::none},
    };
}

}  // namespace eindb::server

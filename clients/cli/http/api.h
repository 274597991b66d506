#pragma once

// The requests that several commands share.

#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/http/connection.h"
#include "clients/cli/http/replies.h"

namespace eindb::cli {

/// The format that a file's ending names, in lower case; empty if it names none.
std::string format_of_file(std::string_view path);

/// Whether a URL can name this tensor. The server would take "a.npy" to mean "a".
bool is_addressable(std::string_view name);

/// "/v1/tensors/NAME", then `rest`. Throws unless the name is addressable.
std::string tensor_path(std::string_view name, std::string_view rest = {});

/// All pages of the listing, as of one commit if `parameters` name one.
std::vector<TensorEntry> list_tensors(Connection& server, Parameters parameters);

Request query_request(std::string program, Parameters parameters);

/// Streams an answer into the file at `path`. The request's `format` is by default the one that the
/// file's ending names, and for standard output `txt`. JSON that halted is a failure.
void download(Connection& server, Request request, const std::string& path);

/// The same for an answer that has no choice of format, and is not text.
void download_bytes(Connection& server, const Request& request, const std::string& path);

}  // namespace eindb::cli

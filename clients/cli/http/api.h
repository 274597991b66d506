#pragma once

// The requests that several commands share.

#include <string>
#include <string_view>
#include <vector>

#include "clients/cli/http/client.h"
#include "clients/cli/http/replies.h"

namespace eindb::cli {

/// "/v1/tensors/NAME", then `rest`. Throws unless the name is addressable.
std::string tensor_path(const HttpClient& server, std::string_view name,
                        std::string_view rest = {});

/// All pages of the listing, as of one commit if `parameters` name one.
std::vector<TensorEntry> list_tensors(HttpClient& server, QueryString parameters);

HttpRequest query_request(std::string program, QueryString parameters);

/// The fields for a program's parameters, each of which is NAME=VALUE or NAME=@FILE.
std::vector<FormField> form_of(const std::vector<std::string>& bindings);

/// Streams an answer into the file at `path`. The request's `format` is by default the one that the
/// file's ending names, and for standard output `txt`. JSON that halted is a failure.
void download(HttpClient& server, HttpRequest request, const std::string& path);

/// The same for an answer that has no choice of format, and is not text.
void download_bytes(HttpClient& server, const HttpRequest& request, const std::string& path);

}  // namespace eindb::cli

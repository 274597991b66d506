#pragma once

// Tensors that arrive as files, and the guards that all ways of sending one share.

#include <optional>
#include <string>
#include <vector>

#include "protocol/formats/format.h"
#include "server/request/request.h"

namespace eindb::server {

/// Reads the whole body as one tensor.
Upload read_upload(Request& request, const DecodeOptions& options, Stager& stager);

/// Reads the whole body as a file of named tensors, or as the columns of a table.
Archive read_archive(Request& request, Stager& stager);

/// Reads the file that a program gets as `parameter`. A program's reply has no room for a table's
/// report, so lines that gave no row are a warning.
Upload read_file_parameter(Request& request, const std::string& parameter, ByteSource& file,
                           const Format* format);

bool has_header(const Upload& upload);

/// Refuses a table whose header would put a column under another name in that part of `stored`.
void check_header(const Upload& upload, const TensorInfo& stored,
                  const std::vector<Subscript>& subscripts);

/// The same as a warning, for a program, which may have put the columns in order itself.
std::optional<std::string> header_warning(const std::vector<std::string>& names,
                                          const TensorInfo& written);

/// The tensor's info, and for a table how it was read.
std::string upload_reply(const TensorInfo& info, const Upload& upload);

}  // namespace eindb::server

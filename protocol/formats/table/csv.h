#pragma once

#include <string>

#include "protocol/formats/base/upload.h"

namespace eindb {

/// True of columns split by blanks or tabs only if they cannot be a tns file.
bool is_csv(std::string_view head);
Upload read_csv(Input& input, const DecodeOptions& options, Stager& stager);
Upload read_tsv(Input& input, const DecodeOptions& options, Stager& stager);

StreamPtr write_csv(const Value& value, const EncodeOptions& options);
StreamPtr write_tsv(const Value& value, const EncodeOptions& options);

/// A column's name without the apostrophe that the writers put before one that a spreadsheet would
/// take for a formula or a number.
std::string unguarded_name(std::string name);

}  // namespace eindb

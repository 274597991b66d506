#pragma once

#include <string_view>
#include <vector>

#include "protocol/formats/base/upload.h"

namespace eindb {

/// True of columns split by blanks or tabs only if they cannot be a tns file.
bool is_csv(std::string_view head);
Upload read_csv(Input& input, const DecodeOptions& options, Stager& stager);
Upload read_tsv(Input& input, const DecodeOptions& options, Stager& stager);

/// One vector for each column, in a dtype of its own.
Archive read_csv_columns(Input& input, const TableOptions& options, Stager& stager);
Archive read_tsv_columns(Input& input, const TableOptions& options, Stager& stager);

StreamPtr write_csv(const Value& value, const EncodeOptions& options);
StreamPtr write_tsv(const Value& value, const EncodeOptions& options);

/// Throws `bad_request` unless the members are vectors of one length.
StreamPtr write_csv_columns(std::vector<NamedTensor> members);
StreamPtr write_tsv_columns(std::vector<NamedTensor> members);

}  // namespace eindb

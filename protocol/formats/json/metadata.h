#pragma once

// The JSON that describes tensors rather than holding their values.

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "core/tensor/catalog.h"
#include "core/value/value.h"

namespace eindb {

/// The info object of the API.
nlohmann::ordered_json info_json(const TensorInfo& info);

/// The same, as a program sees it.
Value info_value(const TensorInfo& info);

/// Attrs as a program sees them, from their JSON.
Value attrs_value(const std::string& attrs);

/// The reverse, where a tensor of rank 0 counts as a number. Throws `type_error` for what JSON
/// cannot hold.
std::string attrs_json(const Value& attrs);

/// The names in `attrs.columns` of the columns that `subscripts` select, for
/// `EncodeOptions::columns`. Empty unless the tensor has them and the result is still a table.
std::vector<std::string> column_names(const TensorInfo& info,
                                      const std::vector<Subscript>& subscripts);

/// The same for the columns that a table is written into, where a result of one row counts too.
std::vector<std::string> written_column_names(const TensorInfo& info,
                                              const std::vector<Subscript>& subscripts);

}  // namespace eindb

#pragma once

#include <map>
#include <string>
#include <string_view>

#include "protocol/formats/base/upload.h"

namespace eindb {

/// The dense arrays in which pydata/sparse and SciPy save one sparse tensor, by name.
using SparseArrays = std::map<std::string, Expr>;

/// `kind` is "coo" (with `coords`, or `row` and `col`), "csr", "csc", "bsr" or "dia". Memory stays
/// bounded.
Upload assemble_sparse(const SparseArrays& arrays, std::string_view kind,
                       const DecodeOptions& options, Stager& stager);

}  // namespace eindb

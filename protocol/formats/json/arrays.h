#pragma once

// The `data` of a JSON tensor, of any length. Each function starts at the value and stops after it.

#include <optional>

#include "protocol/formats/base/upload.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::json {

/// A value, or arrays of values. With a `shape` they must be flat or nested to fit it.
Expr read_dense(TextScanner& text, std::optional<DType> dtype, const std::optional<Shape>& shape,
                const DecodeOptions& options, Stager& stager);

/// What `read_dense` does for strings and times.
Expr read_texts(TextScanner& text, DType dtype, const std::optional<Shape>& shape,
                const DecodeOptions& options, Stager& stager);

/// An array of `[coordinate, value]` pairs.
Upload read_sparse(TextScanner& text, DType dtype, const Shape& shape, const DecodeOptions& options,
                   Stager& stager);

/// The dtype that holds the values of such pairs.
DType infer_sparse_dtype(TextScanner& text, const Shape& shape);

}  // namespace eindb::json

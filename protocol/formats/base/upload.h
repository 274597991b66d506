#pragma once

// What the readers and writers of all formats take and give.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/tensor/staging.h"
#include "core/value/value.h"
#include "protocol/formats/base/bytes.h"
#include "protocol/formats/base/options.h"
#include "protocol/formats/base/table_report.h"

namespace eindb {

class Input;

/// One tensor, read from a body that has been checked to its end.
struct Upload {
    /// The staged tensor itself, or a lazy view where the body had another order, dtype or layout.
    Expr values;
    /// What the file said besides, as a JSON object for `PutOptions::attrs`.
    std::optional<std::string> attrs{};
    /// Under `keep_zeros`, a sparse body's entries for `Catalog::write_entries`, zeros included. Of
    /// `values`, only the type may then be used. Null for a dense body.
    SparsePtr entries{};
    /// Only for a table.
    std::optional<TableReport> table{};
};

/// One of the tensors in a file that holds several.
struct NamedTensor {
    std::string name;
    Expr values;
    std::optional<std::string> attrs{};
    std::optional<std::vector<std::string>> dims{};
};

/// The tensors of such a file, in its order.
struct Archive {
    std::vector<NamedTensor> members;
    /// Only for a table.
    std::optional<TableReport> table{};
};

/// How much of a text `Format::recognizes` is shown.
inline constexpr std::size_t text_head_bytes = 64U << 10U;

}  // namespace eindb

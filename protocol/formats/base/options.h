#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/inspect/picture.h"
#include "core/tensor/tensor.h"

namespace eindb {

/// What settles a table that could be read in several ways. Whatever is empty is detected.
struct TableOptions {
    /// The names of the columns to keep, or their numbers from 0, with commas between.
    std::optional<std::string> columns;
    /// Lines to ignore at the start.
    Index skip = 0;
    /// One character, or "comma", "semicolon", "tab" or "space".
    std::optional<std::string> separator;
    /// "." or ",", or "point" or "comma".
    std::optional<std::string> decimal;
    /// Whether the first row names the columns.
    std::optional<bool> header;
    /// Rows to ignore under the header.
    std::optional<Index> units;
    /// Further spellings of a missing value, with commas between.
    std::optional<std::string> missing;
    /// Each is one character, or "none".
    std::optional<std::string> quote;
    std::optional<std::string> comment;
    /// How dates are written, as a pattern for `strptime`.
    std::optional<std::string> date_format;
    /// For a table by column, items such as "zip:string", with commas between.
    std::optional<std::string> dtypes;

    bool operator==(const TableOptions&) const = default;
    bool says_anything() const { return *this != TableOptions{}; }
};

struct DecodeOptions {
    /// The result has each of these three that is given.
    std::optional<DType> dtype;
    std::optional<Shape> shape;
    std::optional<Layout> layout;

    /// The stored tensor that the body will patch or extend. Its dtype stands in for `dtype`.
    std::optional<TensorType> target;
    /// The shape of the part of the target that a patch writes.
    std::optional<Shape> patched_shape;
    /// The names of the columns of the target.
    std::vector<std::string> target_columns;
    /// Asks for `Upload::entries`. A sparse body that states no shape then has the target's.
    bool keep_zeros = false;

    /// Which tensor to take from a file that holds several.
    std::optional<std::string> member;
    TableOptions table;
};

/// What JSON does with NaN and the infinities, which it cannot spell.
enum class NonFinite : std::uint8_t { halt, error, null, string };

/// Throws `bad_request`.
NonFinite parse_non_finite(std::string_view name);

struct EncodeOptions {
    NonFinite nonfinite = NonFinite::halt;
    /// Whether dense JSON data is nested.
    bool nested = false;
    /// Whether a rank-0 result in JSON is an object rather than a bare value.
    bool scalar_as_object = false;
    /// What safetensors calls a lone tensor.
    std::string name = "arr_0";
    /// A header row for a table, from `column_names`.
    std::vector<std::string> columns;
    ImageOptions image;
};

}  // namespace eindb

#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace eindb {

/// Whether this ending, after a dot, picks a format in a URL, so that no tensor's name can have it.
/// A new format is not added, since tensors with such names may be stored already.
constexpr bool is_url_ending(std::string_view ending) {
    constexpr auto endings =
        std::to_array<std::string_view>({"arrow", "bin", "csv", "json", "mtx", "npy", "npz",
                                         "parquet", "png", "safetensors", "tns", "tsv", "txt"});
    return std::ranges::find(endings, ending) != endings.end();
}

}  // namespace eindb

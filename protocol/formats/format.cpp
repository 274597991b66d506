// The table of formats, and how a request picks one.

#include "protocol/formats/format.h"

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/tensor/catalog.h"
#include "protocol/formats/binary/npy.h"
#include "protocol/formats/binary/npz.h"
#include "protocol/formats/binary/pack.h"
#include "protocol/formats/binary/raw.h"
#include "protocol/formats/binary/safetensors.h"
#include "protocol/formats/coordinate/mtx.h"
#include "protocol/formats/coordinate/tns.h"
#include "protocol/formats/display/png.h"
#include "protocol/formats/display/txt.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/json/reader.h"
#include "protocol/formats/json/writer.h"
#include "protocol/formats/table/csv.h"

namespace eindb {
namespace {

/// A body is offered to the binary formats and then to the text ones, each in this order.
constexpr std::array format_table{
    Format{.name = "json",
           .media_type = "application/json",
           .media_aliases = "text/json",
           .is_text = true,
           .holds = Holds::any_value,
           .recognizes = is_json,
           .read = read_json,
           .write = write_json},
    Format{.name = "npy",
           .media_type = "application/x-npy",
           .media_aliases = "application/npy application/x-numpy",
           .recognizes = is_npy,
           .read = read_npy,
           .write = write_npy},
    Format{.name = "npz",
           .media_type = "application/x-npz",
           .media_aliases = "application/npz application/zip",
           .holds = Holds::any_tensor,
           .room_for_descriptions = npz_description_bytes,
           .recognizes = is_npz,
           .read = read_npz,
           .read_many = read_npz_members,
           .write = write_npz,
           .write_many = write_npz_members},
    Format{.name = "safetensors",
           .media_type = "application/x-safetensors",
           .room_for_descriptions = safetensors_description_bytes,
           .recognizes = is_safetensors,
           .read = read_safetensors,
           .read_many = read_safetensors_members,
           .write = write_safetensors,
           .write_many = write_safetensors_members},
    Format{.name = "pack",
           .media_type = "application/x-eindb-pack",
           .holds = Holds::any_value,
           .recognizes = is_pack,
           .read = read_pack,
           .write = write_pack},
    Format{.name = "bin",
           .media_type = "application/octet-stream",
           .read = read_bin,
           .write = write_bin},
    Format{.name = "mtx",
           .media_type = "text/x-matrix-market",
           .is_text = true,
           .holds = Holds::any_tensor,
           .is_for_matrices = true,
           .recognizes = is_mtx,
           .read = read_mtx,
           .write = write_mtx},
    Format{.name = "csv",
           .media_type = "text/csv; charset=utf-8",
           .media_aliases = "application/csv",
           .is_text = true,
           .is_for_matrices = true,
           .recognizes = is_csv,
           .read = read_csv,
           .read_many = read_csv_columns,
           .write = write_csv,
           .write_many = write_csv_columns},
    Format{.name = "tsv",
           .media_type = "text/tab-separated-values; charset=utf-8",
           .is_text = true,
           .is_for_matrices = true,
           .read = read_tsv,
           .read_many = read_tsv_columns,
           .write = write_tsv,
           .write_many = write_tsv_columns},
    Format{.name = "tns",
           .media_type = "text/x-tns",
           .is_text = true,
           .holds = Holds::any_tensor,
           .read = read_tns,
           .write = write_tns},
    Format{.name = "txt",
           .media_type = "text/plain; charset=utf-8",
           .is_text = true,
           .holds = Holds::any_value,
           .write = write_txt},
    Format{.name = "png", .media_type = "image/png", .is_for_matrices = true, .write = write_png},
    // These two only reserve their endings.
    Format{.name = "arrow", .media_type = "application/vnd.apache.arrow.file"},
    Format{.name = "parquet", .media_type = "application/vnd.apache.parquet"},
};

/// Removes and returns the text up to the first `separator`.
std::string_view take_item(std::string_view& list, char separator) {
    const std::string_view item = list.substr(0, list.find(separator));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    return trim_blanks(item);
}

const Format* format_of_media_type(std::string_view media_type) {
    const std::string wanted = lower_case(media_type);
    for (const Format& format : format_table) {
        std::string_view own = format.media_type;
        if (take_item(own, ';') == wanted) return &format;
        for (std::string_view aliases = format.media_aliases; !aliases.empty();) {
            if (take_item(aliases, ' ') == wanted) return &format;
        }
    }
    return nullptr;
}

}  // namespace

std::span<const Format> formats() { return format_table; }

const Format& parse_format(std::string_view name) {
    const std::string wanted = lower_case(name);
    std::string choices;
    for (const Format& format : format_table) {
        if (format.name == wanted) return format;
        if (format.write != nullptr)
            choices.append(choices.empty() ? "" : ", ").append(format.name);
    }
    fail(ErrorCode::bad_request, "unknown format {}; the formats are {}", excerpt(name), choices);
}

FileName split_ending(std::string_view name) {
    if (const std::size_t dot = name.rfind('.'); dot != std::string_view::npos) {
        for (const Format& format : format_table) {
            if (is_url_ending(format.name) && format.name == name.substr(dot + 1))
                return {name.substr(0, dot), &format};
        }
    }
    return {name};
}

const Format* format_of_file(std::string_view name) {
    std::string lower = lower_case(name);
    if (lower.ends_with(".gz")) lower.resize(lower.size() - 3);
    const auto* const found = std::ranges::find_if(format_table, [&](const Format& format) {
        return lower.ends_with("." + std::string(format.name));
    });
    return found != format_table.end() ? found : nullptr;
}

void validate_addressable_name(std::string_view name) {
    validate_name(name);
    if (const Format* format = split_ending(name).format) {
        fail(ErrorCode::bad_request,
             "a tensor cannot be named \"{}\": in a URL, the ending .{} picks a format", name,
             format->name);
    }
}

const Format* format_of_content_type(std::string_view header) {
    const Format* format = format_of_media_type(take_item(header, ';'));
    const bool is_vague = format != nullptr && (format->name == "txt" || format->name == "bin");
    return is_vague ? nullptr : format;
}

NonFinite parse_non_finite(std::string_view name) {
    if (name == "halt") return NonFinite::halt;
    if (name == "error") return NonFinite::error;
    if (name == "null") return NonFinite::null;
    if (name == "string") return NonFinite::string;
    fail(ErrorCode::bad_request, "nonfinite must be halt, error, null or string, not {}",
         excerpt(name));
}

}  // namespace eindb

// The dense tensors as a read-only Zarr v3 hierarchy, in which a slash in a name makes a group.
//
// A reader takes a missing chunk for zeros, so a chunk that cannot be served is never a 404.

#include <algorithm>
#include <map>

#include "core/base/grid.h"
#include "core/base/settings.h"
#include "core/ops/assign.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "server/base/text.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/common/parameters.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace {

constexpr std::string_view metadata_key = "zarr.json";
constexpr Index blocks_per_chunk = 16;

/// Zarr has no bfloat16, and one such array would make its readers refuse the whole group.
DType zarr_dtype(DType dtype) { return dtype == DType::bfloat16 ? DType::float32 : dtype; }

Grid chunk_grid(const TensorType& type) {
    const Index elements = settings().block_bytes * blocks_per_chunk / item_size(type.dtype);
    Shape cell = Grid::sequential(type.shape, elements).cell();
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
        cell[axis] = std::max<Index>(std::min(cell[axis], type.shape[axis]), 1);
    }
    return {type.shape, std::move(cell)};
}

Json fill_value(DType dtype) {
    if (dtype == DType::boolean) return false;
    return is_complex(dtype) ? Json::array({0, 0}) : Json(0);
}

/// xarray needs a name for every axis, and one length for each name within a group.
std::vector<std::string> dimension_names(const TensorInfo& info) {
    if (info.dims) return *info.dims;
    std::vector<std::string> names(info.type.shape.size());
    for (std::size_t axis = 0; axis < names.size(); ++axis) {
        names[axis] = fmt::format("{}_dim_{}", info.name.substr(info.name.rfind('/') + 1), axis);
    }
    return names;
}

std::string array_metadata(const TensorInfo& info) {
    const TensorType& type = info.type;
    return fmt::format(
        R"({{"zarr_format":3,"node_type":"array","shape":{},"data_type":"{}",)"
        R"("chunk_grid":{{"name":"regular","configuration":{{"chunk_shape":{}}}}},)"
        R"("chunk_key_encoding":{{"name":"default","configuration":{{"separator":"/"}}}},)"
        R"("fill_value":{},"codecs":[{{"name":"bytes","configuration":{{"endian":"little"}}}}],)"
        R"("attributes":{},"dimension_names":{}}})",
        json_text(type.shape), to_string(zarr_dtype(type.dtype)),
        json_text(chunk_grid(type).cell()), json_text(fill_value(type.dtype)), info.attrs,
        json_text(dimension_names(info)));
}

/// The metadata of nodes, by their paths within a group.
using ZarrNodes = std::map<std::string, std::string>;

std::string group_metadata(const ZarrNodes& nodes) {
    std::string members;
    for (const auto& [path, metadata] : nodes) {
        members += fmt::format("{}{}:{}", members.empty() ? "" : ",", json_text(path), metadata);
    }
    return fmt::format(R"({{"zarr_format":3,"node_type":"group","attributes":{{}},)"
                       R"("consolidated_metadata":{{"kind":"inline","must_understand":false,)"
                       R"("metadata":{{{}}}}}}})",
                       members);
}

bool is_zarr_path(std::string_view path) {
    const auto is_allowed = [](std::string_view segment) {
        return segment.find_first_not_of('.') != std::string_view::npos &&
               !segment.starts_with("__") && segment != metadata_key;
    };
    const auto segments = split(path, '/');
    return !path.empty() && std::all_of(segments.begin(), segments.end(), is_allowed);
}

/// Adds an array and the groups above it, unless one of those is an array itself. Names come in
/// order, so an array always comes before those that it hides.
void add_array(Request& request, ZarrNodes& nodes, const std::string& path,
               const TensorInfo& info) {
    const auto add = [&](const std::string& key, const std::string& metadata) {
        const auto [node, is_new] = nodes.try_emplace(key, metadata);
        // Putting the reply together takes up to three more copies.
        if (is_new)
            request.hold_memory(4 * (key.size() + metadata.size()), "this group's metadata");
        return node->second == metadata;
    };
    const std::string group = group_metadata({});
    for (auto slash = path.find('/'); slash != std::string::npos;
         slash = path.find('/', slash + 1)) {
        if (!add(path.substr(0, slash), group)) return;
    }
    add(path, array_metadata(info));
}

ZarrNodes nodes_under(Request& request, storage::Transaction& view, const std::string& prefix) {
    constexpr std::size_t batch = 32;
    ZarrNodes nodes;
    for (std::optional<std::string> after = ""; after;) {
        storage::TensorPage page = view.list(prefix, *after, batch);
        for (const TensorInfo& info : page.tensors) {
            const std::string path = info.name.substr(prefix.size());
            if (info.type.layout == Layout::dense && is_zarr_path(path))
                add_array(request, nodes, path, info);
        }
        after = std::move(page.next);
    }
    return nodes;
}

/// `prefix` is empty or ends in a slash.
void reply_metadata(Request& request, storage::Transaction& view, const std::string& prefix) {
    const std::string name = prefix.substr(0, prefix.size() - 1);
    const auto info = prefix.empty() ? std::nullopt : view.find(name);
    if (info && info->type.layout == Layout::dense)
        return request.reply_json(200, array_metadata(*info));

    const ZarrNodes nodes = nodes_under(request, view, prefix);
    if (nodes.empty() && !prefix.empty()) {
        fail(ErrorCode::not_found, "there is no dense tensor called '{}' or '{}...'", name, prefix);
    }
    request.reply_json(200, group_metadata(nodes));
}

struct ChunkKey {
    std::string name;
    Coordinate position;
};

/// "a/b/c/0/2" is the chunk (0, 2) of "a/b".
std::optional<ChunkKey> parse_chunk_key(std::string_view key) {
    Coordinate position;
    for (auto slash = key.rfind('/'); slash != std::string_view::npos; slash = key.rfind('/')) {
        const std::string_view last = key.substr(slash + 1);
        key = key.substr(0, slash);
        if (last == "c") return ChunkKey{std::string(key), {position.rbegin(), position.rend()}};
        const auto number = parse_number<Index>(last);
        if (!number || *number < 0) break;
        position.push_back(*number);
    }
    return std::nullopt;
}

/// The chunk's values, padded with zeros to the whole size that even an edge chunk has.
Expr chunk_values(storage::Transaction& view, const ChunkKey& key) {
    const auto info = view.find(key.name);
    if (!info || info->type.layout != Layout::dense) {
        fail(ErrorCode::version_gone, "there is no dense tensor '{}', or no longer", key.name);
    }
    const Grid grid = chunk_grid(info->type);
    const Shape& counts = grid.counts();
    if (!std::equal(key.position.begin(), key.position.end(), counts.begin(), counts.end(),
                    std::less{})) {
        fail(ErrorCode::version_gone, "'{}' is now {}, which has no chunk {}", key.name,
             to_string(info->type), to_string(key.position));
    }

    Coordinate corner = key.position;
    for (std::size_t axis = 0; axis < corner.size(); ++axis) corner[axis] *= grid.cell()[axis];
    Expr values = slice(leaf(view.read(key.name, {})), grid.region(grid.cell_of(corner)));
    values = cast(values, zarr_dtype(values.dtype()));
    return values.shape() == grid.cell() ? values
                                         : embed(values, whole(values.shape()), grid.cell());
}

void reply_zarr(Request& request, const When& when, const std::string& key) {
    const auto chunk = parse_chunk_key(key);
    std::shared_ptr<storage::Transaction> view;
    try {
        view = request.database().read(when);
    } catch (const Error& error) {
        if (error.code() != ErrorCode::not_found || !chunk) throw;
        throw Error(ErrorCode::version_gone, error.what());
    }

    if (chunk) return reply_value(request, chunk_values(*view, *chunk), parse_format("bin"), {});
    const std::string folder = key.substr(0, key.rfind('/') + 1);
    if (!key.empty() && key.substr(folder.size()) != metadata_key) {
        fail(ErrorCode::not_found, "'{}' is not the key of Zarr v3 metadata or of a chunk", key);
    }
    reply_metadata(request, *view, folder);
}

void get_zarr(Request& request) {
    reply_zarr(request, past_of(request.arguments()), request.path_argument(0));
}

void get_pinned_zarr(Request& request) {
    const std::string text = request.path_argument(0);
    const auto commit = parse_number<std::uint64_t>(text);
    if (!commit) fail(ErrorCode::bad_request, "'{}' is not the number of a commit", text);
    reply_zarr(request, {.commit = commit}, request.path_argument(1));
}

}  // namespace

Routes zarr_routes() {
    return {
        {.methods = "GET",
         .path = "/zarr/{key...}",
         .access = AccessLevel::read,
         .handle = get_zarr,
         .id = "zarr",
         .summary = "Read the dense tensors as Zarr v3",
         .parameters = {&parameter::commit, &parameter::at},
         .gives = payload::bytes,
         .queue = QueueKind::read},
        {.methods = "GET",
         .path = "/v1/commits/{commit}/zarr/{key...}",
         .access = AccessLevel::read,
         .handle = get_pinned_zarr,
         .id = "pinned_zarr",
         .summary = "Read one commit as Zarr v3",
         .gives = payload::bytes,
         .queue = QueueKind::read},
    };
}

}  // namespace eindb::server

// The dense tensors as a read-only Zarr v3 hierarchy, in which a slash in a name makes a group.
//
// A reader takes a missing chunk for zeros, so a chunk that cannot be served is never a 404.

#include <algorithm>
#include <cctype>
#include <map>

#include "core/base/parse_number.h"
#include "core/ops/assign.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "protocol/formats/binary/vlen_utf8.h"
#include "server/base/text.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/zarr_metadata.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace {

constexpr std::string_view metadata_key = "zarr.json";

/// Readers put a path into a URL as it is. With one of these in it they would ask for another key,
/// and might take the 404 for zeros.
bool survives_in_url(std::string_view path) {
    for (auto at = path.find('%'); at != std::string_view::npos; at = path.find('%', at + 1)) {
        const std::string_view digits = path.substr(at + 1, 2);
        const auto is_hex = [](unsigned char digit) { return std::isxdigit(digit) != 0; };
        if (std::count_if(digits.begin(), digits.end(), is_hex) == 2) return false;
    }
    return path.find_first_of("#?\\") == std::string_view::npos;
}

bool is_zarr_path(std::string_view path) {
    const auto is_allowed = [](std::string_view segment) {
        return segment.find_first_not_of('.') != std::string_view::npos &&
               !segment.starts_with("__") && segment != metadata_key;
    };
    const auto segments = split(path, '/');
    return !path.empty() && survives_in_url(path) &&
           std::all_of(segments.begin(), segments.end(), is_allowed);
}

/// The state of the database that one Zarr URL shows.
struct ZarrView {
    std::shared_ptr<storage::Transaction> tensors;
    Growth growth;
};

/// A group, with all the nodes below it.
class ZarrTree {
public:
    ZarrTree(Request& request, const ZarrView& view, const std::string& prefix)
        : request_(request) {
        constexpr std::size_t batch = 32;
        for (std::optional<std::string> after = ""; after;) {
            storage::TensorPage page = view.tensors->list(prefix, *after, batch);
            for (const TensorInfo& info : page.tensors) {
                if (info.type.layout == Layout::dense)
                    add(info.name.substr(prefix.size()), info, view.growth);
            }
            after = std::move(page.next);
        }
    }

    bool is_empty() const { return groups_.empty(); }

    std::string metadata() {
        std::map<std::string, std::string> nodes = std::move(arrays_);
        for (const auto& [path, group] : groups_) {
            if (!path.empty()) nodes.emplace(path, group.metadata({}));
        }
        return groups_[""].metadata(nodes);
    }

private:
    void add(const std::string& path, const TensorInfo& info, Growth growth) {
        const std::size_t slash = path.rfind('/');
        const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
        const std::string name = path.substr(slash + 1);
        const bool describes_group = name == group_tensor;
        if (describes_group ? slash != std::string::npos && !is_zarr_path(parent)
                            : !is_zarr_path(path))
            return;
        if (!add_groups_above(path)) return;
        ZarrGroup& group = groups_[parent];
        if (describes_group) {
            hold(info.attrs.size());
            return group.describe(info);
        }
        group.add_array(name, info);
        hold(path.size() + (arrays_[path] = zarr_array_metadata(info, growth)).size());
    }

    /// False if one of them is an array. Names come in order, so an array always comes before those
    /// that it hides.
    bool add_groups_above(const std::string& path) {
        groups_.try_emplace("");
        for (auto slash = path.find('/'); slash != std::string::npos;
             slash = path.find('/', slash + 1)) {
            if (arrays_.contains(path.substr(0, slash))) return false;
            constexpr std::size_t group_bytes = 160;
            if (groups_.try_emplace(path.substr(0, slash)).second) hold(slash + group_bytes);
        }
        return true;
    }

    /// Putting the reply together takes up to three more copies.
    void hold(std::size_t bytes) { request_.hold_memory(4 * bytes, "this group's metadata"); }

    Request& request_;
    /// Each by its path. That of the tree's own group is empty.
    std::map<std::string, std::string> arrays_;
    std::map<std::string, ZarrGroup> groups_;
};

/// `prefix` is empty or ends in a slash.
void reply_metadata(Request& request, const ZarrView& view, const std::string& prefix) {
    const std::string name = prefix.substr(0, prefix.size() - 1);
    // The right to read 'a/' is none to the tensor 'a', but it opens the group.
    const bool may_be_array = !prefix.empty() && request.rights().may_read(name);
    const auto info = may_be_array ? view.tensors->find(name) : std::nullopt;
    if (info && info->type.layout == Layout::dense)
        return request.reply_json(200, zarr_array_metadata(*info, view.growth));

    ZarrTree tree(request, view, prefix);
    if (tree.is_empty() && !prefix.empty()) {
        request.rights().require_read(prefix);
        fail(ErrorCode::not_found, "there is no dense tensor called '{}' or '{}...'", name, prefix);
    }
    request.reply_json(200, tree.metadata());
}

struct ChunkKey {
    std::string name;
    Coordinate position;
    bool has_dots = false;
};

/// "a/b/c/0/2" and "a/b/c.0.2" are the chunk (0, 2) of "a/b".
std::optional<ChunkKey> parse_chunk_key(std::string_view key) {
    const bool has_dots = key.substr(key.rfind('/') + 1).starts_with("c.");
    const std::string_view marks = has_dots ? "./" : "/";
    Coordinate position;
    for (auto mark = key.find_last_of(marks); mark != std::string_view::npos;
         mark = key.find_last_of(marks)) {
        const std::string_view last = key.substr(mark + 1);
        key = key.substr(0, mark);
        if (last == "c")
            return ChunkKey{std::string(key), {position.rbegin(), position.rend()}, has_dots};
        const auto number = parse_number<Index>(last);
        if (!number || *number < 0) break;
        position.push_back(*number);
    }
    return std::nullopt;
}

/// The grid that the reader of `key` knows.
Grid grid_of(const ZarrView& view, const TensorInfo& info, const ChunkKey& key) {
    const ChunkKind kind = zarr_chunk_kind(info, view.growth);
    if (key.has_dots && kind != ChunkKind::tiles)
        fail(ErrorCode::version_gone, "'{}' no longer has those tiles; open it again", key.name);
    const bool asks_for_rows = view.growth == Growth::possible && !key.has_dots;
    return zarr_chunks(info, view.growth, asks_for_rows ? ChunkKind::rows : kind);
}

/// Even a chunk at the edge has the whole size.
Expr padded(const Expr& values, const Shape& cell) {
    if (values.shape() == cell) return values;
    return assign(full(cell, Scalar::zero(values.dtype())), {whole(values.shape()), values});
}

void reply_chunk(Request& request, const ZarrView& view, const ChunkKey& key) {
    const auto info = view.tensors->find(key.name);
    if (!info || info->type.layout != Layout::dense) {
        fail(ErrorCode::version_gone, "there is no dense tensor '{}', or no longer", key.name);
    }
    const Grid grid = grid_of(view, *info, key);
    const Shape& counts = grid.counts();
    if (!std::equal(key.position.begin(), key.position.end(), counts.begin(), counts.end(),
                    std::less{})) {
        fail(ErrorCode::version_gone, "'{}' is now {}, which has no chunk {}", key.name,
             to_string(info->type), to_string(key.position));
    }

    Coordinate corner = key.position;
    for (std::size_t axis = 0; axis < corner.size(); ++axis) corner[axis] *= grid.cell()[axis];
    Expr values = slice(leaf(view.tensors->read(key.name, {})), grid.region(grid.cell_of(corner)));
    values = padded(cast(values, zarr_dtype(values.dtype())), grid.cell());
    const Format& raw = parse_format("bin");
    if (!is_string(values.dtype())) return reply_value(request, values, raw, {});
    request.expect_reply_of(byte_count(values.dtype(), values.shape()));
    request.stream(raw.media_type, *vlen_utf8_stream(dense_view(plan(values))));
}

void reply_zarr(Request& request, const When& when, const std::string& key) {
    const auto chunk = parse_chunk_key(key);
    ZarrView view{.growth = when.commit || when.tag ? Growth::impossible : Growth::possible};
    try {
        view.tensors = request.database().read(when, request.rights());
    } catch (const Error& error) {
        if (error.code() != ErrorCode::not_found || !chunk) throw;
        throw Error(ErrorCode::version_gone, error.what());
    }

    if (chunk) return reply_chunk(request, view, *chunk);
    const std::string folder = key.substr(0, key.rfind('/') + 1);
    if (!key.empty() && key.substr(folder.size()) != metadata_key) {
        fail(ErrorCode::not_found, "'{}' is not the key of Zarr v3 metadata or of a chunk", key);
    }
    reply_metadata(request, view, folder);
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

void get_tagged_zarr(Request& request) {
    reply_zarr(request, {.tag = request.path_argument(0)}, request.path_argument(1));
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
         .parameters = past_parameters(),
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
        {.methods = "GET",
         .path = "/v1/tags/{name}/zarr/{key...}",
         .access = AccessLevel::read,
         .handle = get_tagged_zarr,
         .id = "tagged_zarr",
         .summary = "Read one tag as Zarr v3",
         .gives = payload::bytes,
         .queue = QueueKind::read},
    };
}

}  // namespace eindb::server

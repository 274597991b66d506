#include "protocol/language/runtime/database.h"

#include <algorithm>
#include <array>

#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/value/labels.h"
#include "protocol/formats/json/metadata.h"
#include "protocol/language/base/timestamp.h"

namespace eindb::language {
namespace {

DatabaseContext& context_of(const Call& call) {
    return dynamic_cast<DatabaseContext&>(call.environment());
}

StoredTensors& tensors_of(const Call& call) { return context_of(call).stored(); }

const std::string& name_argument(const Call& call, std::string_view parameter = "name") {
    if (const auto* name = call[parameter].get<std::string>()) return *name;
    fail(ErrorCode::type_error, "'{}' must be a tensor's name, in quotes, not {}", parameter,
         call[parameter].describe());
}

Chunking chunking_of(const Value& chunks) {
    const auto* text = chunks.get<std::string>();
    return text != nullptr ? Chunking::parse(*text) : Chunking::of_extents(chunks.to_indices());
}

PutOptions packing_options(const Call& call) {
    PutOptions options;
    if (!call["chunks"].is_none()) options.chunks = chunking_of(call["chunks"]);
    if (!call["compression"].is_none())
        options.compression = parse_compression(call["compression"].to_text());
    return options;
}

PutOptions put_options(const Call& call) {
    PutOptions options = packing_options(call);
    if (!call["chain"].is_none()) options.chain = parse_chain(call["chain"].to_text());
    return options;
}

std::vector<std::string> stated_dims(const Value& dims, const Expr& x) {
    std::vector<std::string> names;
    if (const auto* only = dims.get<std::string>()) {
        names.push_back(*only);
    } else {
        for (const Value& name : dims.to_list()) names.push_back(name.to_text());
    }
    if (!names.empty() && names.size() != x.rank()) {
        fail(ErrorCode::bad_request, "dims has {} names, but {} has {} axes", names.size(),
             to_string(x.type()), x.rank());
    }
    return names;
}

Value run_save(const Call& call) {
    const std::string& name = name_argument(call);
    const Value x = with_labels_of(call["x"], call.tensor("x"));
    PutOptions options = put_options(call);
    if (!call["dims"].is_none()) options.dims = stated_dims(call["dims"], x.to_tensor());
    if (!call["attrs"].is_none()) options.attrs = attrs_json(call["attrs"]);
    return info_value(context_of(call).saved().save(name, x, options));
}

Value run_append(const Call& call) {
    StoredTensors& stored = tensors_of(call);
    const std::string& name = name_argument(call);
    Expr rows = call.tensor("x");
    if (stored.contains(name)) {
        rows = rows_to_append(stored.type(name), rows);
    } else if (rows.rank() == 0) {
        // A tensor of rank 0 could never be appended to again.
        rows = expand_dims(cast(rows, rows.dtype()), {0});
    }
    const TensorInfo info = stored.append(name, rows, put_options(call));
    Value reply = info_value(info);
    reply.get_mutable<Dict>()->exchange(std::string("start"),
                                        Scalar::integer(info.type.shape[0] - rows.shape()[0]));
    return reply;
}

std::optional<std::uint64_t> optional_number(const Call& call, std::string_view parameter) {
    if (call[parameter].is_none()) return std::nullopt;
    const Index number = call[parameter].to_index();
    if (number < 0) fail(ErrorCode::bad_request, "{}={} is negative", parameter, number);
    return number;
}

Value run_load(const Call& call) {
    When when{.version = optional_number(call, "version"),
              .commit = optional_number(call, "commit")};
    if (!call["at"].is_none()) when.unix_microseconds = parse_timestamp(call["at"].to_text());
    if (!call["tag"].is_none()) when.tag = call["tag"].to_text();
    const auto is_given = [&](std::string_view parameter) { return !call[parameter].is_none(); };
    if (std::ranges::count_if(std::array{"version", "commit", "at", "tag"}, is_given) > 1) {
        fail(ErrorCode::bad_request, "give only one of version, commit, at and tag");
    }
    return tensors_of(call).load(name_argument(call), when);
}

Value run_names(const Call& call) {
    const std::vector<std::string> names = tensors_of(call).names(call["prefix"].to_text());
    return Value::list({names.begin(), names.end()});
}

Value run_rechunk(const Call& call) {
    return info_value(tensors_of(call).rechunk(name_argument(call), packing_options(call)));
}

Value run_rename(const Call& call) {
    tensors_of(call).rename(name_argument(call, "old"), name_argument(call, "new"));
    return {};
}

Value run_drop(const Call& call) {
    tensors_of(call).drop(name_argument(call), call["force"].to_bool());
    return {};
}

Family database_family() {
    return {
        "Stored tensors",
        {
            {.name = "save",
             .signature =
                 "name, x, chain=None, *, chunks=None, compression=None, dims=None, attrs=None",
             .summary = "Creates or replaces a stored tensor, with the names of its axes, and "
                        "gives its info.",
             .run = run_save},
            {.name = "append",
             .signature = "name, x, chain=None, *, chunks=None, compression=None",
             .summary = "Adds rows to a stored tensor, creating it if need be, and gives its info "
                        "with `start`, the first new row.",
             .run = run_append},
            {.name = "load",
             .signature = "name, version=None, commit=None, at=None, tag=None",
             .summary = "A stored tensor, as it is or as it was at a version, a commit, an "
                        "RFC 3339 time or a tag.",
             .run = run_load},
            {.name = "names",
             .signature = "prefix=''",
             .summary = "The names of the stored tensors that start with a prefix, in order.",
             .run = run_names},
            {.name = "rechunk",
             .signature = "name, chunks=None, compression=None",
             .summary = "Stores a tensor's values again, in other tiles or with other compression, "
                        "and gives its info.",
             .run = run_rechunk},
            {.name = "rename",
             .signature = "old, new",
             .summary = "Gives a stored tensor, with its history, a name that is free.",
             .run = run_rename},
            {.name = "drop",
             .signature = "name, force=False",
             .summary = "Deletes a stored tensor; one with a `block` chain needs `force`.",
             .run = run_drop},
        },
    };
}

}  // namespace

const Registry& database_functions() {
    static const Registry instance({database_family()});
    return instance;
}

}  // namespace eindb::language

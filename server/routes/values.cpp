// Reading and writing the values of one tensor.

#include "core/inspect/summary.h"
#include "core/ops/assign.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "protocol/formats/json/metadata.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/upload.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter op{"op", Kind::word, "`set` (the default) or `add`.", "set add"};
constexpr UrlParameter force{"force", Kind::flag, "Needed to delete a `block` tensor."};
constexpr UrlParameter keep_history{
    "keep_history", Kind::flag, "Leaves the past of a `block` tensor readable until it is pruned."};
constexpr UrlParameter depth{"depth", Kind::natural, "Levels of sub-tensors to summarise."};
constexpr UrlParameter verbose{"verbose", Kind::flag, "Adds the values to a summary."};
constexpr UrlParameter color{"color", Kind::flag, "Colours a summary for a terminal."};

}  // namespace parameter

namespace payload {

constexpr Payload tensor{.forms = {{{json_type, "TensorInput"}}},
                         .formats = Payload::Formats::readable};

constexpr std::string_view uploaded_schemas = R"({
    "Uploaded": {
      "allOf": [{"$ref": "#/components/schemas/Info"},
                {"properties": {"read": {"$ref": "#/components/schemas/TableReport"}}}]},
    "TableReport": {
      "description": "The header's line, and the first of the other lines that gave no row.",
      "type": "object", "required": ["header", "skipped", "skipped_count"],
      "properties": {"header": {"type": ["integer", "null"]},
                     "skipped": {"type": "array", "items": {"type": "integer"}},
                     "skipped_count": {"type": "integer"}}}})";
constexpr Payload uploaded = json_payload("Uploaded", uploaded_schemas);

constexpr std::string_view appended_schemas = R"({
    "Appended": {
      "allOf": [{"$ref": "#/components/schemas/Uploaded"},
                {"required": ["start"], "properties": {"start": {"type": "integer"}}}]}})";
constexpr Payload appended = json_payload("Appended", appended_schemas);

constexpr std::string_view summary_schemas = R"({
    "Summary": {
      "type": "object",
      "required": ["shape", "dtype", "count", "min", "max", "mean", "std", "nan", "posinf",
                   "neginf", "zeros"]}})";
constexpr Payload summary{.forms = {{{"text/plain"}, {json_type, "Summary"}}},
                          .schemas = summary_schemas};

}  // namespace payload

namespace {

/// Converts the values of entries, for a tensor whose dtype changed while they were uploaded.
class ConvertedEntries final : public EntryCursor {
public:
    ConvertedEntries(const SparseTensor& entries, DType dtype)
        : cursor_(entries.scan(whole(entries.shape()))), dtype_(dtype) {}

    std::optional<Entries> next() override {
        std::optional<Entries> entries = cursor_->next();
        if (entries && entries->values.dtype() != dtype_) {
            entries->values = evaluate(convert(leaf(entries->values), dtype_));
        }
        return entries;
    }

private:
    std::unique_ptr<EntryCursor> cursor_;
    DType dtype_;
};

WriteOp parse_write_op(std::string_view name) {
    if (name != "set" && name != "add") {
        fail(ErrorCode::bad_request, "op must be set or add, not '{}'", name);
    }
    return name == "set" ? WriteOp::set : WriteOp::add;
}

Expr sliced(const RequestedTensor& tensor, const std::vector<Subscript>& subscripts) {
    const Expr all = leaf(tensor.values());
    return subscripts.empty() ? all : subscript(all, subscripts);
}

/// The type of a tensor that is about to be written. Asking for its info instead would make the
/// write depend on its version, and so conflict with writers of other slices.
TensorType stored_type(storage::Transaction& transaction, const std::string& name) {
    return transaction.read(name, {})->type();
}

void write_entries(storage::Transaction& transaction, const std::string& name,
                   const SparseTensor& entries, WriteOp op) {
    const TensorType type = stored_type(transaction, name);
    if (entries.shape() != type.shape) {
        fail(ErrorCode::shape_mismatch,
             "a sparse body without slice= must have the tensor's shape {}, not {}",
             to_string(type.shape), to_string(entries.shape()));
    }
    ConvertedEntries cursor(entries, type.dtype);
    transaction.write_entries(name, cursor, op);
}

void get_tensor(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const Format& format = output_format(request);
    const std::vector<Subscript> subscripts = subscripts_of(arguments);
    const auto layout = arguments.parsed(parameter::layout, parse_layout);
    EncodeOptions options = encode_options(arguments);

    RequestedTensor tensor(request);
    Expr values = sliced(tensor, subscripts);
    if (layout) values = with_layout(values, *layout);
    if (reply_if_unchanged(request, tensor.info())) return;

    if (format.is_text && format.name != "json") {
        options.columns = column_names(tensor.info(), subscripts);
    }
    options.name = tensor.info().name;
    tensor.release_view();
    request.allow_long_download();
    reply_value(request, values, format, options);
}

void get_summary(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const Format& format = output_format(request, {&parse_format("txt"), &parse_format("json")});
    if (format.name != "json" && format.name != "txt") {
        fail(ErrorCode::bad_request, "a summary comes as txt or json, not {}", format.name);
    }

    const RequestedTensor tensor(request);
    const Expr values = sliced(tensor, subscripts_of(arguments));
    if (reply_if_unchanged(request, tensor.info())) return;
    if (format.name == "json") {
        return reply_value(request, summary_value(values), format, {.nonfinite = NonFinite::null});
    }
    const SummaryOptions options{.depth = arguments.natural(parameter::depth).value_or(0),
                                 .verbose = arguments.is_on(parameter::verbose),
                                 .color = arguments.is_on(parameter::color)};
    request.reply(200, format.media_type, summary_text(values, options) + '\n');
}

void put_tensor(Request& request) {
    const std::string name = tensor_name(request);
    const DecodeOptions options = decode_options(request.arguments());
    PutOptions put = put_options(request.arguments());
    const DatabaseHandle database(request);
    check_preconditions(request, *database.read(), name);

    // With a format named, no bytes are an empty file, which must not pass for a wish for zeros.
    std::optional<Upload> upload;
    if (format_in_url(request) != nullptr || request.has_body()) {
        const auto stager =
            database.read()->stager_for(name, put, storage::UploadKind::replacement);
        upload = read_upload(request, options, *stager);
        put.attrs = upload->attrs;
    } else if (!options.shape) {
        fail(ErrorCode::bad_request, "the body is empty; send values, or shape= to create zeros");
    }

    bool created = false;
    const auto body = [&](storage::Transaction& transaction) {
        created = !transaction.find(name);
        if (upload) {
            transaction.put(name, plan(upload->values), put);
        } else {
            const TensorType type{.dtype = options.dtype.value_or(DType::float32),
                                  .shape = *options.shape,
                                  .layout = options.layout.value_or(Layout::dense)};
            transaction.create_zeros(name, type, put);
        }
    };
    request.reply(database.write_tensor(name, body, [&](const TensorInfo& info) {
        return Reply::json(created ? 201 : 200,
                           upload ? upload_reply(info, *upload) : info_text(info));
    }));
}

void patch_tensor(Request& request) {
    const UrlArguments& arguments = request.arguments();
    const std::string name = tensor_name(request);
    const std::vector<Subscript> subscripts = subscripts_of(arguments);
    const WriteOp op = arguments.parsed(parameter::op, parse_write_op).value_or(WriteOp::set);
    const DatabaseHandle database(request);

    DecodeOptions options = decode_options(arguments);
    options.keep_zeros = !arguments.has(parameter::slice);
    {
        const auto view = database.read();
        check_preconditions(request, *view, name);
        options.target = stored_type(*view, name);
        options.target_columns = column_names(view->info(name, {}), {});
    }
    // A bad slice is refused before the upload.
    options.patched_shape = IndexMap::subscripted(options.target->shape, subscripts).shape;
    const auto stager = database.read()->stager_for(name, {}, storage::UploadKind::part);
    const Upload upload = read_upload(request, options, *stager);

    const auto body = [&](storage::Transaction& transaction) {
        if (upload.entries) return write_entries(transaction, name, *upload.entries, op);
        if (has_header(upload)) check_header(upload, transaction.info(name, {}), subscripts);
        const RegionWrite write =
            region_write(stored_type(transaction, name), subscripts, upload.values);
        transaction.write(name, write.region, plan(write.values), op);
    };
    request.reply(database.write_tensor(name, body, [&](const TensorInfo& info) {
        return Reply::json(200, upload_reply(info, upload));
    }));
}

void append_to_tensor(Request& request) {
    const std::string name = tensor_name(request);
    const DatabaseHandle database(request);
    DecodeOptions options = decode_options(request.arguments());
    PutOptions put = put_options(request.arguments());
    {
        const auto view = database.read();
        check_preconditions(request, *view, name);
        if (const auto stored = view->find(name)) {
            options.target = stored->type;
            options.target_columns = column_names(*stored, {});
        }
    }
    const auto stager = database.read()->stager_for(name, put, storage::UploadKind::part);
    const Upload upload = read_upload(request, options, *stager);
    put.attrs = upload.attrs;

    Index row_count = 0;
    const auto body = [&](storage::Transaction& transaction) {
        Expr rows = upload.values;
        if (const auto stored = transaction.find(name)) {
            if (has_header(upload)) check_header(upload, *stored, {});
            rows = rows_to_append(stored->type, rows);
        } else if (rows.rank() == 0) {
            rows = expand_dims(rows, {0});
        }
        row_count = rows.shape()[0];
        transaction.append(name, plan(rows), put);
    };
    request.reply(database.write_tensor(name, body, [&](const TensorInfo& info) {
        std::string document = upload_reply(info, upload);
        document.insert(document.size() - 1,
                        fmt::format(",\"start\":{}", info.type.shape[0] - row_count));
        return Reply::json(200, std::move(document));
    }));
}

void rechunk_tensor(Request& request) {
    const std::string name = tensor_name(request);
    const PutOptions options = put_options(request.arguments());
    // It costs as much as an upload of the tensor, which has no time limit either.
    request.lift_time_limit();
    request.reply(DatabaseHandle(request).write_tensor(
        name, [&](storage::Transaction& transaction) { transaction.rechunk(name, options); },
        info_reply));
}

void delete_tensor(Request& request) {
    const std::string name = tensor_name(request);
    const auto body = [&](storage::Transaction& transaction) {
        check_preconditions(request, transaction, name);
        if (request.arguments().is_on(parameter::keep_history))
            return transaction.drop_keeping_history(name);
        transaction.drop(name, request.arguments().is_on(parameter::force));
    };
    request.reply(DatabaseHandle(request).write(body, no_content));
}

}  // namespace

Routes value_routes() {
    return {
        {.methods = "GET",
         .path = "/v1/tensors/{name}",
         .access = AccessLevel::read,
         .handle = get_tensor,
         .id = "get_tensor",
         .summary = "Read a tensor, or a slice of it",
         .parameters = UrlParameters{&parameter::slice, &parameter::layout} +
                       encoding_parameters() + version_parameters(),
         .gives = payload::result,
         .statuses = {200, 304},
         .queue = QueueKind::read},
        {.methods = "PUT",
         .path = "/v1/tensors/{name}",
         .access = AccessLevel::write,
         .handle = put_tensor,
         .id = "put_tensor",
         .summary = "Create or replace a tensor; without a body, create zeros",
         .parameters = storing_parameters() + decoding_parameters() + writing_parameters(),
         .takes = payload::tensor,
         .gives = payload::uploaded,
         .statuses = {200, 201}},
        {.methods = "PATCH",
         .path = "/v1/tensors/{name}",
         .access = AccessLevel::write,
         .handle = patch_tensor,
         .id = "patch_tensor",
         .summary = "Set or add to part of a tensor",
         .parameters = UrlParameters{&parameter::slice, &parameter::op} + decoding_parameters() +
                       writing_parameters(),
         .takes = payload::tensor,
         .gives = payload::uploaded},
        {.methods = "DELETE",
         .path = "/v1/tensors/{name}",
         .access = AccessLevel::write,
         .handle = delete_tensor,
         .id = "delete_tensor",
         .summary = "Delete a tensor",
         .parameters =
             UrlParameters{&parameter::force, &parameter::keep_history} + writing_parameters(),
         .gives = payload::none,
         .statuses = {204}},
        {.methods = "POST PUT",
         .path = "/v1/tensors/{name}/append",
         .access = AccessLevel::write,
         .handle = append_to_tensor,
         .id = "append",
         .summary = "Append rows along axis 0",
         .parameters = storing_parameters() + decoding_parameters() + writing_parameters(),
         .takes = payload::tensor,
         .gives = payload::appended},
        {.methods = "POST",
         .path = "/v1/tensors/{name}/rechunk",
         .access = AccessLevel::write,
         .handle = rechunk_tensor,
         .id = "rechunk",
         .summary = "Store the same values in other tiles, or with other compression",
         .parameters =
             UrlParameters{&parameter::chunks, &parameter::compression} + writing_parameters(),
         .gives = payload::info},
        {.methods = "GET",
         .path = "/v1/tensors/{name}/summary",
         .access = AccessLevel::read,
         .handle = get_summary,
         .id = "get_summary",
         .summary = "Summarise a tensor's values",
         .parameters = UrlParameters{&parameter::slice, &parameter::depth, &parameter::verbose,
                                     &parameter::color, &parameter::format, &parameter::scan} +
                       version_parameters(),
         .gives = payload::summary,
         .statuses = {200, 304}},
    };
}

}  // namespace eindb::server

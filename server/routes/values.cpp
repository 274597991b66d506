// Reading and writing the values of one tensor.

#include <set>

#include "core/inspect/summary.h"
#include "core/ops/assign.h"
#include "core/ops/elementwise.h"
#include "core/ops/view.h"
#include "core/plan/plan.h"
#include "protocol/formats/json/metadata.h"
#include "server/routes/content.h"
#include "server/routes/handlers.h"
#include "server/routes/parameters.h"
#include "server/routes/session.h"

namespace eindb::server {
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

Expr sliced(const TensorState& tensor, const std::vector<Subscript>& subscripts) {
    const Expr all = leaf(tensor.values());
    return subscripts.empty() ? all : subscript(all, subscripts);
}

Upload read_upload(Call& call, const ReadOptions& options) {
    return decode(call.body(), input_format(call), options, call.database().stager());
}

/// The type of a tensor that is about to be written. Asking for its info instead would make the
/// write depend on its version, and so conflict with writers of other slices.
TensorType stored_type(storage::Transaction& transaction, const std::string& name) {
    return transaction.read(name, {})->type();
}

/// Rows are appended by position, so a header that orders the columns otherwise would mix them up.
void check_column_order(const TensorInfo& stored, const Upload& upload) {
    if (!upload.attrs) return;
    const std::vector<std::string> expected = column_names(stored, {});
    const std::vector<std::string> given =
        column_names({.type = upload.values.type(), .attrs = *upload.attrs}, {});
    if (given.size() != expected.size()) return;

    const std::set<std::string_view> known(expected.begin(), expected.end());
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (given[i] == expected[i] || given[i].empty() || !known.contains(given[i])) continue;
        fail(ErrorCode::bad_request,
             "column {} is '{:.100}' in the body, but '{:.100}' in '{}'; put the columns in the "
             "stored order with columns=",
             i, given[i], expected[i], stored.name);
    }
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

}  // namespace

void get_tensor(Call& call) {
    const Arguments& arguments = call.arguments();
    const Format& format = output_format(call);
    const std::vector<Subscript> subscripts = subscripts_of(arguments);
    const auto layout = arguments.parsed(parameter::layout, parse_layout);
    WriteOptions options = write_options(arguments);

    const TensorState tensor(call);
    Expr values = sliced(tensor, subscripts);
    if (layout) values = with_layout(values, *layout);
    if (reply_if_unchanged(call, tensor.info())) return;

    if (format.is_text && format.name != "json") {
        options.columns = column_names(tensor.info(), subscripts);
    }
    options.name = tensor.info().name;
    call.allow_long_download();
    reply_value(call, values, format, options);
}

void get_summary(Call& call) {
    const Arguments& arguments = call.arguments();
    const Format* format = format_in_url(call);
    if (format == nullptr)
        format = &parse_format(call.header("Accept") == json_type ? "json" : "txt");
    if (format->name != "json" && format->name != "txt") {
        fail(ErrorCode::bad_request, "a summary comes as txt or json, not {}", format->name);
    }

    const TensorState tensor(call);
    const Expr values = sliced(tensor, subscripts_of(arguments));
    if (reply_if_unchanged(call, tensor.info())) return;
    if (format->name == "json") {
        return reply_value(call, summary_value(values), *format, {.nonfinite = NonFinite::null});
    }
    const SummaryOptions options{.depth = arguments.natural(parameter::depth).value_or(0),
                                 .verbose = arguments.is_on(parameter::verbose),
                                 .color = arguments.is_on(parameter::color)};
    call.reply(200, format->media_type, summary_text(values, options) + '\n');
}

void put_tensor(Call& call) {
    const std::string name = tensor_name(call);
    const ReadOptions options = read_options(call.arguments());
    PutOptions put{.chain = call.arguments().parsed(parameter::chain, parse_chain)};
    const Session session(call);
    check_preconditions(call, *session.read(), name);

    // With a format named, no bytes are an empty file, which must not pass for a wish for zeros.
    std::optional<Upload> upload;
    if (format_in_url(call) != nullptr || call.has_body()) {
        upload = read_upload(call, options);
        put.attrs = upload->attrs;
    } else if (!options.shape) {
        fail(ErrorCode::bad_request, "the body is empty; send values, or shape= to create zeros");
    }

    bool created = false;
    const TensorInfo info = session.write_tensor(name, [&](storage::Transaction& transaction) {
        created = !transaction.find(name);
        if (upload) {
            transaction.put(name, plan(upload->values), put);
        } else {
            const TensorType type{.dtype = options.dtype.value_or(DType::float32),
                                  .shape = *options.shape,
                                  .layout = options.layout.value_or(Layout::dense)};
            transaction.create_zeros(name, type, put);
        }
    });
    call.reply_json(created ? 201 : 200, info_text(info));
}

void patch_tensor(Call& call) {
    const Arguments& arguments = call.arguments();
    const std::string name = tensor_name(call);
    const std::vector<Subscript> subscripts = subscripts_of(arguments);
    const WriteOp op = arguments.parsed(parameter::op, parse_write_op).value_or(WriteOp::set);
    const Session session(call);

    ReadOptions options = read_options(arguments);
    options.keep_zeros = !arguments.has(parameter::slice);
    {
        const auto view = session.read();
        check_preconditions(call, *view, name);
        options.target = stored_type(*view, name);
    }
    // A bad slice is refused before the upload.
    IndexMap::subscripted(options.target->shape, subscripts);
    const Upload upload = read_upload(call, options);

    const TensorInfo info = session.write_tensor(name, [&](storage::Transaction& transaction) {
        if (upload.entries) return write_entries(transaction, name, *upload.entries, op);
        const RegionWrite write =
            region_write(stored_type(transaction, name), subscripts, upload.values);
        transaction.write(name, write.region, plan(write.values), op);
    });
    call.reply_json(200, info_text(info));
}

void append_to_tensor(Call& call) {
    const std::string name = tensor_name(call);
    const Session session(call);
    ReadOptions options = read_options(call.arguments());
    PutOptions put{.chain = call.arguments().parsed(parameter::chain, parse_chain)};
    {
        const auto view = session.read();
        check_preconditions(call, *view, name);
        if (const auto stored = view->find(name)) options.target = stored->type;
    }
    const Upload upload = read_upload(call, options);
    put.attrs = upload.attrs;

    Index row_count = 0;
    const TensorInfo info = session.write_tensor(name, [&](storage::Transaction& transaction) {
        Expr rows = upload.values;
        if (const auto stored = transaction.find(name)) {
            check_column_order(*stored, upload);
            rows = rows_to_append(stored->type, rows);
        } else if (rows.rank() == 0) {
            rows = expand_dims(rows, {0});
        }
        row_count = rows.shape()[0];
        transaction.append(name, plan(rows), put);
    });

    std::string document = info_text(info);
    document.insert(document.size() - 1,
                    fmt::format(",\"start\":{}", info.type.shape[0] - row_count));
    call.reply_json(200, std::move(document));
}

void delete_tensor(Call& call) {
    const std::string name = tensor_name(call);
    Session(call).write([&](storage::Transaction& transaction) {
        check_preconditions(call, transaction, name);
        transaction.drop(name, call.arguments().is_on(parameter::force));
    });
    call.reply_without_body(204);
}

}  // namespace eindb::server

#include "server/routes/common/content.h"

#include <limits>

#include "core/value/tensors_in.h"
#include "protocol/formats/json/metadata.h"
#include "server/base/spool.h"
#include "server/routes/common/accept.h"
#include "server/routes/common/json.h"
#include "server/routes/common/parameters.h"

namespace eindb::server {
namespace {

bool parse_scalar_form(std::string_view name) {
    if (name != "bare" && name != "object") {
        fail(ErrorCode::bad_request, "scalar must be bare or object, not '{}'", name);
    }
    return name == "object";
}

/// The size of the values if they were all dense, as far as it matters.
std::uint64_t dense_bytes(const Value& value) {
    constexpr Index plenty = std::numeric_limits<std::int32_t>::max();
    std::uint64_t total = 0;
    for (const Expr& x : tensors_in(value)) {
        total += std::min(try_byte_count(x.dtype(), x.shape()).value_or(plenty), plenty);
    }
    return total;
}

}  // namespace

const Format* format_in_url(const Request& request) {
    if (const auto name = request.arguments().text(parameter::format)) return &parse_format(*name);
    if (!request.path_ending().empty()) return &parse_format(request.path_ending().substr(1));
    return request.has_path_arguments() ? split_ending(request.path_argument(0)).format : nullptr;
}

const Format* input_format(const Request& request) {
    if (const Format* format = format_in_url(request)) return format;
    return format_of_content_type(request.header("Content-Type").value_or(""));
}

const Format& output_format(Request& request, const std::vector<const Format*>& offers,
                            Holds needed) {
    if (const Format* format = format_in_url(request)) return *format;
    request.vary_by("Accept");
    return best_accepted(request.header("Accept").value_or(""), offers, needed);
}

const Format& output_format(Request& request, Holds needed) {
    // CSV is what `text/*` most likely wishes for.
    static const auto writable = formats_with(&Format::write, {"json", "npy", "csv"});
    return output_format(request, writable, needed);
}

TableOptions table_options(const UrlArguments& arguments) {
    return {.columns = arguments.text(parameter::columns),
            .skip = arguments.natural(parameter::skip).value_or(0),
            .separator = arguments.text(parameter::separator),
            .decimal = arguments.text(parameter::decimal),
            .header = arguments.flag(parameter::header),
            .units = arguments.natural(parameter::units),
            .missing = arguments.text(parameter::missing),
            .quote = arguments.text(parameter::quote),
            .comment = arguments.text(parameter::comment),
            .date_format = arguments.text(parameter::date_format),
            .dtypes = arguments.text(parameter::dtypes)};
}

DecodeOptions decode_options(const UrlArguments& arguments) {
    return {.dtype = arguments.parsed(parameter::dtype, parse_dtype),
            .shape = arguments.shape(parameter::shape),
            .layout = arguments.parsed(parameter::layout, parse_layout),
            .member = arguments.text(parameter::member),
            .table = table_options(arguments)};
}

EncodeOptions encode_options(const UrlArguments& arguments) {
    EncodeOptions options;
    options.nonfinite =
        arguments.parsed(parameter::nonfinite, parse_non_finite).value_or(options.nonfinite);
    options.nested = arguments.is_on(parameter::nested);
    options.scalar_as_object = arguments.parsed(parameter::scalar, parse_scalar_form) == true;
    options.image.vmin = arguments.number(parameter::vmin);
    options.image.vmax = arguments.number(parameter::vmax);
    options.image.width = arguments.natural(parameter::width).value_or(options.image.width);
    options.image.height = arguments.natural(parameter::height).value_or(options.image.height);
    return options;
}

std::vector<Subscript> subscripts_of(const UrlArguments& arguments) {
    return arguments.parsed(parameter::slice, language::parse_slice)
        .value_or(std::vector<Subscript>{});
}

void reply_value(Request& request, const Value& value, const Format& format,
                 const EncodeOptions& options) {
    request.expect_reply_of(dense_bytes(value));
    StreamPtr content = encode(value, format, options);
    if (options.nonfinite == NonFinite::error) content = spool(*content);
    request.stream(format.media_type, *content);
}

std::string info_text(const TensorInfo& info) { return json_text(info_json(info)); }

Reply info_reply(const TensorInfo& info) { return Reply::json(200, info_text(info)); }

Reply outcome_reply(const storage::WriteResult& outcome, const std::optional<TableReport>& table,
                    const std::optional<std::vector<std::string>>& deleted) {
    std::string tensors;
    for (const TensorInfo& info : outcome.tensors) {
        tensors.append(tensors.empty() ? "" : ",").append(info_text(info));
    }
    std::string more = table ? ",\"read\":" + report_json(*table) : "";
    if (deleted) more += ",\"deleted\":" + json_text(*deleted);
    return Reply::json(
        200, fmt::format(R"({{"commit":{},"tensors":[{}]{}}})",
                         outcome.commit ? std::to_string(*outcome.commit) : "null", tensors, more));
}

}  // namespace eindb::server

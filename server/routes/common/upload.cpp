#include "server/routes/common/upload.h"

#include "core/exec/scratch.h"
#include "protocol/formats/json/metadata.h"
#include "server/routes/common/content.h"

namespace eindb::server {
namespace {

void pass_on_warnings(Request& request, const std::optional<TableReport>& table,
                      const TableOptions& options, const std::string& prefix = "") {
    if (table) {
        for (const std::string& warning : table->warnings) request.warn(prefix + warning);
    } else if (options.says_anything()) {
        request.warn("the body is not a table, so the parameters for tables had no effect");
    }
}

}  // namespace

Upload read_upload(Request& request, const DecodeOptions& options, Stager& stager) {
    Upload upload = decode(request.body(), input_format(request), options, stager);
    pass_on_warnings(request, upload.table, options.table);
    return upload;
}

Archive read_archive(Request& request, Stager& stager) {
    const TableOptions options = table_options(request.arguments());
    Archive archive = decode_many(request.body(), input_format(request), options, stager);
    pass_on_warnings(request, archive.table, options);
    return archive;
}

Upload read_file_parameter(Request& request, const std::string& parameter, ByteSource& file,
                           const Format* format) {
    Upload upload = decode(file, format, {}, scratch());
    if (upload.table && upload.table->skipped.count > 0) {
        const LineList& skipped = upload.table->skipped;
        request.warn(
            fmt::format("the parameter '{}': line {}{} gave no row", parameter, skipped.first[0],
                        skipped.count > 1 ? fmt::format(" and {} more", skipped.count - 1) : ""));
    }
    pass_on_warnings(request, upload.table, {}, fmt::format("the parameter '{}': ", parameter));
    return upload;
}

bool has_header(const Upload& upload) { return upload.table && upload.table->header; }

void check_header(const Upload& upload, const TensorInfo& stored,
                  const std::vector<Subscript>& subscripts) {
    const auto fault = misplaced_column(
        upload.table->names, written_column_names(stored, subscripts), column_names(stored, {}));
    if (!fault) return;
    fail(ErrorCode::bad_request,
         "{} of '{}'; list the table's columns in the stored order with columns=", *fault,
         stored.name);
}

std::optional<std::string> header_warning(const std::vector<std::string>& names,
                                          const TensorInfo& written) {
    const std::vector<std::string> stored = column_names(written, {});
    if (names.size() != stored.size()) return std::nullopt;
    const auto fault = misplaced_column(names, stored, stored);
    if (!fault) return std::nullopt;
    return fmt::format("{} of '{}', and a program writes by position", *fault, written.name);
}

std::string upload_reply(const TensorInfo& info, const Upload& upload) {
    std::string document = info_text(info);
    if (upload.table)
        document.insert(document.size() - 1, ",\"read\":" + report_json(*upload.table));
    return document;
}

}  // namespace eindb::server

// Many tensors in one file: imports, exports and backups.

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <set>

#include "core/plan/plan.h"
#include "server/routes/common/content.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/parameters.h"
#include "server/routes/common/piece_stream.h"
#include "server/routes/common/replacing.h"
#include "server/routes/common/upload.h"
#include "server/routes/table.h"

namespace eindb::server {
namespace parameter {

constexpr UrlParameter allow_damaged{"allow_damaged", Kind::flag,
                                     "Copies a damaged database as it is, to save what is intact."};

}  // namespace parameter

namespace payload {

/// The first bytes tell the format of an upload without a specific type.
constexpr Payload archive{.forms = {{{"application/octet-stream"}}},
                          .formats = Payload::Formats::archives};

constexpr std::string_view imported_schemas = R"({
    "Imported": {
      "allOf": [{"$ref": "#/components/schemas/Commit"},
                {"properties": {"read": {"$ref": "#/components/schemas/TableReport"}}}]}})";
constexpr Payload imported = json_payload("Imported", imported_schemas);

}  // namespace payload

namespace {

/// About what an open tensor and its place in an archive's index take.
constexpr std::size_t bytes_per_member = 1024;

void prepare_download(Request& request, std::string_view file_name) {
    request.expect_reply_of(std::numeric_limits<std::uint64_t>::max());
    request.allow_long_download();
    request.set_header("Content-Disposition",
                       fmt::format("attachment; filename=\"{}\"", file_name));
}

/// Stages each member of a file for the tensor that it will be.
class ImportStager final : public Stager {
public:
    ImportStager(Request& request, const DatabaseHandle& database, std::string prefix,
                 PutOptions options)
        : unnamed_(request.database().stager()),
          database_(database),
          prefix_(std::move(prefix)),
          options_(std::move(options)) {}

    std::unique_ptr<DenseWriter> dense_writer(DType dtype, const Shape& shape) override {
        return unnamed_.dense_writer(dtype, shape);
    }
    std::unique_ptr<SparseWriter> sparse_writer(DType dtype, const Shape& shape) override {
        return unnamed_.sparse_writer(dtype, shape);
    }
    Stager& for_member(std::string_view name) override {
        member_ = database_.read()->stager_for(prefix_ + std::string(name), options_,
                                               storage::UploadKind::replacement);
        return *member_;
    }

private:
    Stager& unnamed_;
    const DatabaseHandle& database_;
    std::string prefix_;
    PutOptions options_;
    std::shared_ptr<Stager> member_;
};

/// A file's tensors may have any ranks and layouts, so `chunks` is for those that it suits.
bool takes_chunks(const NamedTensor& member, const Chunking& chunks) {
    return !member.values.is_sparse() && chunks.suits_rank(member.values.rank());
}

void import_tensors(Request& request) {
    const std::string prefix = prefix_of(request.arguments());
    const PutOptions options = put_options(request.arguments());
    const bool replaces = replaces_prefix(request.arguments());
    const DatabaseHandle database(request);

    ImportStager stager(request, database, prefix, options);
    Archive archive = read_archive(request, stager);
    std::vector<NamedTensor>& members = archive.members;
    std::vector<std::string> member_names;
    member_names.reserve(members.size());
    for (NamedTensor& member : members) {
        validate_addressable_name(member.name.insert(0, prefix));
        member_names.push_back(member.name);
    }
    if (options.chunks && options.chunks->kind == Chunking::Kind::extents &&
        std::ranges::none_of(members, [&](const NamedTensor& member) {
            return takes_chunks(member, *options.chunks);
        })) {
        fail(ErrorCode::bad_request,
             "chunks has {0} extents, but no dense tensor of the file has {0} axes",
             options.chunks->extents.size());
    }

    std::optional<std::vector<std::string>> deleted;
    const auto body = [&](storage::Transaction& transaction) {
        check_all_preconditions(request, transaction, member_names);
        std::set<std::string> names;
        for (const NamedTensor& member : members) {
            PutOptions own = options;
            own.attrs = member.attrs;
            own.dims = member.dims;
            if (own.chunks && !takes_chunks(member, *own.chunks)) own.chunks.reset();
            if (replaces) own = without_old_labels(transaction, member.name, std::move(own));
            names.insert(transaction.put(member.name, plan(member.values), own).name);
        }
        if (replaces) deleted = drop_others(transaction, prefix, names);
    };
    request.reply(database.write(
        body, [&](const auto& outcome) { return outcome_reply(outcome, archive.table, deleted); }));
}

void export_tensors(Request& request) {
    const std::string prefix = prefix_of(request.arguments());
    const Format& format = output_format(request, formats_with(&Format::write_many, {"npz"}));
    prepare_download(request, fmt::format("export.{}", format.name));
    const DatabaseHandle database(request);
    auto view = database.read();

    std::vector<NamedTensor> members;
    for (const std::string& name : view->names(prefix)) {
        TensorInfo info = view->info(name, {});
        members.push_back({.name = name.substr(prefix.size()),
                           .values = leaf(view->read(name, {})),
                           .attrs = std::move(info.attrs),
                           .dims = std::move(info.dims)});
        // The open tensor has a copy of the attrs too.
        request.hold_memory(bytes_per_member + 2 * members.back().attrs->size(),
                            "the list of tensors under this prefix");
    }
    if (members.empty())
        request.warn(fmt::format("no name starts with '{:.255}', so the file is empty", prefix));
    if (drops_descriptions(members, format)) {
        request.warn(fmt::format(
            "the attrs and dims are left out, since {} has room for only {} bytes of them",
            format.name, format.room_for_descriptions));
    }
    view.reset();
    request.stream(format.media_type, *encode_many(std::move(members), format));
}

std::string damage_report(const std::vector<std::string>& damage) {
    constexpr std::size_t most_listed = 5;
    const std::span listed(damage.data(), std::min(damage.size(), most_listed));
    std::string report = fmt::format("{}", fmt::join(listed, "; "));
    if (damage.size() > most_listed)
        report += fmt::format("; and {} more", damage.size() - most_listed);
    return report;
}

void get_backup(Request& request) {
    prepare_download(request, "backup.tar");
    request.lift_time_limit();
    std::unique_ptr<storage::Backup> backup = request.database().backup();
    if (!backup->damage().empty()) {
        const std::string report = damage_report(backup->damage());
        if (!request.arguments().is_on(parameter::allow_damaged)) {
            fail(ErrorCode::corrupt_data,
                 "no backup was made: {}. Replace or delete what is damaged, or save what is "
                 "intact with allow_damaged=true",
                 report);
        }
        request.warn("the backup has the same damage as the database: " + report);
    }
    PieceStream content(std::move(backup));
    request.stream("application/x-tar", content);
}

}  // namespace

Routes import_export_routes() {
    return {
        {.methods = "POST PUT",
         .path = "/v1/import",
         .access = AccessLevel::write,
         .handle = import_tensors,
         .id = "import",
         .summary = "Store a file's tensors, or a table's columns, in one commit",
         .parameters = UrlParameters{&parameter::prefix, &parameter::replace, &parameter::format,
                                     &parameter::dtypes} +
                       table_parameters() + storing_parameters() + writing_parameters(),
         .takes = payload::archive,
         .gives = payload::imported},
        {.methods = "GET",
         .path = "/v1/export",
         .access = AccessLevel::read,
         .handle = export_tensors,
         .id = "export",
         .summary = "Read many tensors as one file",
         .parameters = UrlParameters{&parameter::prefix, &parameter::format} + reading_parameters(),
         .gives = payload::archive},
        {.methods = "GET",
         .path = "/v1/backup",
         .access = AccessLevel::server,
         .handle = get_backup,
         .id = "backup",
         .summary = "Copy the database as a tar stream",
         .parameters = {&parameter::allow_damaged},
         .gives = payload::bytes},
    };
}

}  // namespace eindb::server

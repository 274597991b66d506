// Many tensors in one file.

#include <limits>

#include "core/plan/plan.h"
#include "server/routes/content.h"
#include "server/routes/handlers.h"
#include "server/routes/parameters.h"
#include "server/routes/session.h"

namespace eindb::server {
namespace {

/// About what an open tensor and its place in an archive's index take.
constexpr std::size_t bytes_per_member = 1024;

class BackupStream final : public ByteStream {
public:
    explicit BackupStream(std::unique_ptr<storage::Backup> backup) : backup_(std::move(backup)) {}

    Chunks next() override {
        const std::span<const std::byte> bytes = backup_->next();
        if (bytes.empty()) return {};
        return {Chunk::of(std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size()))};
    }

private:
    std::unique_ptr<storage::Backup> backup_;
};

const Format& export_format(const Call& call) {
    const Format& format = output_format(call);
    const bool was_chosen = format_in_url(call) != nullptr || format.write_many != nullptr;
    return was_chosen ? format : parse_format("npz");
}

void prepare_download(Call& call, std::string_view file_name) {
    call.expect_reply_of(std::numeric_limits<std::uint64_t>::max());
    call.allow_long_download();
    call.set_header("Content-Disposition", fmt::format("attachment; filename=\"{}\"", file_name));
}

}  // namespace

void import_tensors(Call& call) {
    const std::string prefix = call.arguments().text(parameter::prefix).value_or("");
    const auto chain = call.arguments().parsed(parameter::chain, parse_chain);
    const Session session(call);

    std::vector<Member> members =
        decode_many(call.body(), input_format(call), call.database().stager());
    for (Member& member : members) validate_name(member.name.insert(0, prefix));

    reply_outcome(call, session.write([&](storage::Transaction& transaction) {
        for (const Member& member : members) {
            check_preconditions(call, transaction, member.name);
            transaction.put(member.name, plan(member.values), {chain, member.attrs});
        }
    }));
}

void export_tensors(Call& call) {
    const std::string prefix = call.arguments().text(parameter::prefix).value_or("");
    const Format& format = export_format(call);
    prepare_download(call, fmt::format("export.{}", format.name));
    const Session session(call);
    const auto view = session.read();

    std::vector<Member> members;
    for (const std::string& name : view->names(prefix)) {
        members.push_back({.name = name.substr(prefix.size()),
                           .values = leaf(view->read(name, {})),
                           .attrs = view->info(name, {}).attrs});
        // The open tensor has a copy of the attrs too.
        call.hold_memory(bytes_per_member + 2 * members.back().attrs->size(),
                         "the list of tensors under this prefix");
    }
    call.stream(format.media_type, *encode_many(std::move(members), format));
}

void get_backup(Call& call) {
    prepare_download(call, "backup.tar");
    BackupStream content(call.database().backup());
    call.stream("application/x-tar", content);
}

}  // namespace eindb::server

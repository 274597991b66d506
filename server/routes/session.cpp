#include "server/routes/session.h"

#include <algorithm>
#include <random>

#include "protocol/formats/format.h"
#include "server/routes/parameters.h"
#include "server/text.h"

namespace eindb::server {
namespace {

/// Whether a list of entity tags, or `*`, covers this tensor. People leave the quotes out.
bool tags_cover(std::string_view tags, const TensorInfo* info) {
    if (info == nullptr) return false;
    const auto covers = [&](std::string_view tag) {
        tag = trim(tag);
        if (tag.starts_with("W/")) tag.remove_prefix(2);
        if (tag.size() > 1 && tag.front() == '"' && tag.back() == '"') {
            tag = tag.substr(1, tag.size() - 2);
        }
        return tag == "*" || (info->commit && parse_number<std::uint64_t>(tag) == info->commit);
    };
    const auto list = split(tags, ',');
    return std::any_of(list.begin(), list.end(), covers);
}

[[noreturn]] void refuse_precondition(std::string_view header, std::string_view name,
                                      const TensorInfo* info) {
    std::string state = "does not exist";
    if (info != nullptr) {
        state = info->commit ? fmt::format("exists with the ETag \"{}\"", *info->commit)
                             : "has been written in this transaction";
    }
    fail(ErrorCode::precondition_failed, "{} does not hold: the tensor '{}' {}", header, name,
         state);
}

void check_if_match(const Call& call, std::string_view name, const TensorInfo* info) {
    const auto tags = call.header("If-Match");
    if (tags && !tags_cover(*tags, info)) refuse_precondition("If-Match", name, info);
}

bool has_preconditions(const Call& call) {
    return call.header("If-Match") || call.header("If-None-Match");
}

}  // namespace

Session::Session(Call& call) : call_(&call), session_(&call.database()) {
    if (const auto id = call.arguments().text(parameter::txn)) {
        joined_ = call.database().join(*id);
        session_ = joined_.get();
    }
}

std::shared_ptr<storage::Transaction> Session::read() const {
    return session_->read(past_of(call_->arguments()));
}

storage::Outcome Session::write(const storage::Session::Body& body) const {
    const Arguments& arguments = call_->arguments();
    const storage::WriteOptions options{.message = arguments.text(parameter::message),
                                        .dry_run = arguments.is_on(parameter::dry_run)};
    storage::Outcome outcome = session_->write(options, body);
    if (outcome.commit || !outcome.tensors.empty()) call_->note_commit();
    return outcome;
}

TensorInfo Session::write_tensor(const std::string& name,
                                 const storage::Session::Body& body) const {
    const storage::Outcome outcome = write([&](storage::Transaction& transaction) {
        check_preconditions(*call_, transaction, name);
        body(transaction);
    });
    const TensorInfo* const written = outcome.find(name);
    TensorInfo info = written != nullptr ? *written : read()->info(name, {});
    set_etag(*call_, info);
    return info;
}

std::uint64_t fresh_seed() {
    thread_local std::mt19937_64 generator = [] {
        std::random_device device;
        std::seed_seq seeds{device(), device(), device(), device()};
        return std::mt19937_64(seeds);
    }();
    return generator();
}

When past_of(const Arguments& arguments) {
    arguments.allow_one_of({&parameter::version, &parameter::commit, &parameter::at});
    return {.commit = arguments.natural(parameter::commit),
            .unix_microseconds = arguments.parsed(parameter::at, language::parse_timestamp)};
}

std::string tensor_name(const Call& call) {
    std::string name(split_ending(call.path_argument(0)).stem);
    validate_name(name);
    return name;
}

TensorState::TensorState(Call& call)
    : session_(call),
      view_(session_.read()),
      when_{.version = call.arguments().natural(parameter::version)},
      info_(view_->info(tensor_name(call), when_)) {}

void check_preconditions(const Call& call, storage::Transaction& transaction,
                         std::string_view name) {
    if (!has_preconditions(call)) return;
    const std::optional<TensorInfo> found = transaction.find_exact(name);
    const TensorInfo* const info = found ? &*found : nullptr;
    check_if_match(call, name, info);
    if (tags_cover(call.header("If-None-Match").value_or(""), info)) {
        refuse_precondition("If-None-Match", name, info);
    }
}

void refuse_preconditions(const Call& call) {
    if (has_preconditions(call)) {
        fail(ErrorCode::bad_request,
             "If-Match and If-None-Match need a route that names one tensor; a program can assert");
    }
}

void set_etag(Call& call, const TensorInfo& info) {
    if (info.commit) call.set_header("ETag", fmt::format("\"{}\"", *info.commit));
}

bool reply_if_unchanged(Call& call, const TensorInfo& info) {
    check_if_match(call, info.name, &info);
    set_etag(call, info);
    call.set_header("Vary", "Accept");
    if (!tags_cover(call.header("If-None-Match").value_or(""), &info)) return false;
    call.reply_without_body(304);
    return true;
}

}  // namespace eindb::server

#include "server/routes/common/database_handle.h"

#include <random>
#include <utility>

#include "protocol/formats/format.h"
#include "server/routes/common/parameters.h"

namespace eindb::server {

DatabaseHandle::DatabaseHandle(Request& request)
    : request_(&request), session_(&request.database()) {
    if (const auto id = request.arguments().text(parameter::txn)) {
        joined_ = request.database().join(*id, request.rights());
        session_ = joined_.get();
    }
}

std::shared_ptr<storage::Transaction> DatabaseHandle::read() const {
    auto view = session_->read(past_of(request_->arguments()), request_->rights());
    if (request_->arguments().is_on(parameter::scan)) view->ignore_statistics();
    return view;
}

Reply DatabaseHandle::write(const storage::Session::Body& body, const Answer& answer) const {
    return answer_write(*request_, answer, [&](std::optional<storage::Receipt> receipt) {
        return write_with(body, std::move(receipt));
    });
}

storage::WriteResult DatabaseHandle::write(const storage::Session::Body& body) const {
    return write_with(body, receipt_without_reply(*request_));
}

storage::WriteResult DatabaseHandle::write_with(const storage::Session::Body& body,
                                                std::optional<storage::Receipt> receipt) const {
    bool is_rerun = false;
    const auto run = [&](storage::Transaction& transaction) {
        if (std::exchange(is_rerun, true)) request_->restart_clock();
        if (request_->arguments().is_on(parameter::scan)) transaction.ignore_statistics();
        body(transaction);
    };
    storage::TransactionOptions options = transaction_options(*request_);
    options.receipt = std::move(receipt);
    storage::WriteResult outcome = session_->write(options, run);
    if (outcome.commit || !outcome.tensors.empty()) request_->note_commit();
    return outcome;
}

Reply DatabaseHandle::write_tensor(const std::string& name, const storage::Session::Body& body,
                                   const std::function<Reply(const TensorInfo&)>& answer) const {
    const auto checked_body = [&](storage::Transaction& transaction) {
        check_preconditions(*request_, transaction, name);
        body(transaction);
    };
    return write(checked_body, [&](const storage::WriteResult& outcome) {
        // A write that changed nothing is in no commit, so it is free to read.
        const TensorInfo* const written = outcome.find(name);
        const TensorInfo info = written != nullptr ? *written : read()->info(name, {});
        Reply reply = answer(info);
        reply.etag = etag_of(info);
        return reply;
    });
}

storage::TransactionOptions transaction_options(const Request& request) {
    const UrlArguments& arguments = request.arguments();
    storage::TransactionOptions options{.message = arguments.text(parameter::message),
                                        .dry_run = arguments.is_on(parameter::dry_run),
                                        .rights = request.rights()};
    const std::optional<std::string> isolation = arguments.text(parameter::isolation);
    if (isolation && arguments.has(parameter::txn)) {
        fail(ErrorCode::bad_request,
             "a transaction keeps the isolation that it began with; give isolation= to POST "
             "/v1/transactions, not beside txn=");
    }
    if (isolation == "snapshot") {
        options.isolation = storage::Isolation::snapshot;
    } else if (isolation && isolation != "serializable") {
        fail(ErrorCode::bad_request, "isolation must be serializable or snapshot, not '{:.100}'",
             *isolation);
    }
    return options;
}

PutOptions put_options(const UrlArguments& arguments) {
    return {.chain = arguments.parsed(parameter::chain, parse_chain),
            .chunks = arguments.parsed(parameter::chunks, Chunking::parse),
            .compression = arguments.parsed(parameter::compression, parse_compression)};
}

std::uint64_t fresh_seed() {
    thread_local std::mt19937_64 generator = [] {
        std::random_device device;
        std::seed_seq seeds{device(), device(), device(), device()};
        return std::mt19937_64(seeds);
    }();
    return generator();
}

When past_of(const UrlArguments& arguments) {
    arguments.allow_one_of(
        {&parameter::version, &parameter::commit, &parameter::at, &parameter::tag});
    return {.commit = arguments.natural(parameter::commit),
            .unix_microseconds = arguments.parsed(parameter::at, language::parse_timestamp),
            .tag = arguments.text(parameter::tag)};
}

std::string tensor_name(const Request& request) {
    std::string name(split_ending(request.path_argument(0)).stem);
    validate_addressable_name(name);
    return name;
}

RequestedTensor::RequestedTensor(Request& request)
    : database_(request),
      view_(database_.read()),
      when_{.version = request.arguments().natural(parameter::version)},
      info_(view_->info(tensor_name(request), when_)) {
    check_if_match(request, info_.name, &info_);
}

}  // namespace eindb::server

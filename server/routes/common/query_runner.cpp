#include "server/routes/common/query_runner.h"

#include "core/ops/view.h"
#include "protocol/formats/json/writer.h"
#include "protocol/language/namespace.h"
#include "server/routes/common/content.h"
#include "server/routes/common/upload.h"

namespace eindb::server {
namespace {

/// Lets the context have the locals of a run that has succeeded.
void keep_locals(const Request& request, const Query& query) {
    const UrlArguments& arguments = request.arguments();
    if (query.options.context != nullptr && !arguments.is_on(parameter::dry_run) &&
        !arguments.is_on(parameter::discard_locals)) {
        query.options.context->accept();
    }
}

const Format& format_for(Request& request, const Value& reply) {
    const auto* tensor = reply.get<Expr>();
    if (tensor == nullptr) return output_format(request, Holds::any_value);
    return output_format(request, tensor->is_sparse() ? Holds::any_tensor : Holds::dense_tensor);
}

/// The reply is lazy, so errors in computing it belong to the program's last expression.
void compute_reply(const language::Outcome& outcome, const std::function<void()>& compute) {
    try {
        compute();
    } catch (Error& error) {
        error.locate(outcome.position);
        throw;
    }
}

void explain_query(Request& request, const DatabaseHandle& database, const Query& query) {
    const language::Explanation explanation =
        query.program.explain(*database.read(), query.options);
    Value reply;
    if (const auto& type = explanation.type) {
        reply = with_layout(full(type->shape, Scalar::zero(type->dtype)), type->layout);
    }
    request.reply(200, json_type, explained_json(reply, explanation.plan));
}

void run_reading(Request& request, const DatabaseHandle& database, const Query& query,
                 const EncodeOptions& options) {
    const language::Outcome outcome = query.program.run(*database.read(), query.options);
    if (query.gives_warnings) {
        for (const std::string& warning : outcome.warnings) request.warn(warning);
    }
    compute_reply(outcome, [&] {
        if (request.arguments().is_on(parameter::discard)) {
            request.reply(200, json_type, discarded_json(outcome.reply));
        } else {
            reply_value(request, outcome.reply, format_for(request, outcome.reply), options);
        }
    });
    keep_locals(request, query);
}

/// Computes the whole reply before the commit, so that its failure can still change nothing.
void run_writing(Request& request, const DatabaseHandle& database, const Query& query,
                 const EncodeOptions& options) {
    refuse_preconditions(request);
    Reply computed;
    const auto body = [&](storage::Transaction& transaction) {
        computed = {};
        const language::Outcome outcome = query.program.run(transaction, query.options);
        compute_reply(outcome, [&] {
            if (request.arguments().is_on(parameter::discard)) {
                computed = Reply::computed(json_type, *text_stream(discarded_json(outcome.reply)));
                return;
            }
            const Format& format = format_for(request, outcome.reply);
            computed = Reply::computed(format.media_type, *encode(outcome.reply, format, options));
        });
        computed.warnings = outcome.warnings;
    };
    const auto answer = [&](const storage::WriteResult& written) {
        Reply reply = computed;
        for (const TensorInfo& info : written.tensors) {
            for (const auto& names : query.headers) {
                if (auto warning = header_warning(names, info)) reply.warnings.push_back(*warning);
            }
        }
        if (!query.gives_warnings) reply.warnings.clear();
        return reply;
    };
    const Reply reply = database.write(body, answer);
    keep_locals(request, query);
    request.reply(reply);
}

}  // namespace

QueryRunner::QueryRunner(Request& request)
    : request_(&request),
      encoding_(encode_options(request.arguments())),
      is_in_past_(!storage::is_now(past_of(request.arguments()))),
      database_(request) {
    // An unknown format or isolation is refused before anything is computed.
    format_in_url(request);
    transaction_options(request);
}

void QueryRunner::answer(const Query& query) const {
    // Where writing is not allowed, the program gets a view that refuses it.
    const bool can_write = request_->access() == AccessLevel::write && !is_in_past_;
    if (request_->arguments().is_on(parameter::explain)) {
        explain_query(*request_, database_, query);
    } else if (can_write && query.program.may_write(query.options.parameters)) {
        run_writing(*request_, database_, query, encoding_);
    } else {
        run_reading(*request_, database_, query, encoding_);
    }
}

}  // namespace eindb::server

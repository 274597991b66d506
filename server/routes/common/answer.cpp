#include "server/routes/common/answer.h"

#include <string>
#include <utility>

namespace eindb::server {

Reply no_content(const storage::WriteResult& /*outcome*/) { return {.status = 204}; }

Reply answer_write(
    Request& request, const Answer& answer,
    const std::function<storage::WriteResult(std::optional<storage::Receipt>)>& write) {
    std::optional<Reply> reply;
    const auto make_reply = [&](const storage::WriteResult& outcome) {
        reply = answer(outcome);
        reply->commit = outcome.commit;
    };
    std::optional<storage::Receipt> receipt;
    if (const IdempotencyKey* key = request.idempotency_key()) {
        receipt = storage::Receipt{key->digest(), [&, key](const storage::WriteResult& outcome) {
                                       make_reply(outcome);
                                       Reply kept = *reply;
                                       kept.warnings.insert(kept.warnings.begin(),
                                                            request.warnings().begin(),
                                                            request.warnings().end());
                                       return key->encode({.reply = std::move(kept)});
                                   }};
    }
    const storage::WriteResult outcome = write(std::move(receipt));
    if (!reply) make_reply(outcome);
    return std::move(*reply);
}

std::optional<storage::Receipt> receipt_without_reply(const Request& request) {
    const IdempotencyKey* key = request.idempotency_key();
    if (key == nullptr) return std::nullopt;
    const auto text = [key, status = request.usual_status()](const storage::WriteResult& outcome) {
        return key->encode(
            {.reply = {.status = status, .commit = outcome.commit}, .is_whole = status == 204});
    };
    return storage::Receipt{key->digest(), text};
}

void keep_failure(Request& request, const Error& error) {
    const IdempotencyKey* key = request.idempotency_key();
    if (key == nullptr || request.database().receipt(key->digest())) return;
    const ErrorReply failure = error_reply(error);
    const Reply reply{
        .status = failure.status, .media_type = std::string(json_type), .body = failure.body};
    request.database().keep_receipt(key->digest(), key->encode({.reply = reply}));
    request.release_idempotency_key();
}

}  // namespace eindb::server

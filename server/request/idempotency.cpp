#include "server/request/idempotency.h"

#include <chrono>
#include <cstdint>

#include "core/base/job.h"
#include "storage/base/coding.h"
#include "storage/base/crypto.h"

namespace eindb::server {
namespace {

constexpr std::size_t max_key_bytes = 255;
constexpr std::size_t pair_digest_bytes = 16;

std::string digest_of_pair(std::string_view first, std::string_view second) {
    const std::string both = storage::Encoder().text(first).raw(second).take();
    return storage::sha256(both).substr(0, pair_digest_bytes);
}

}  // namespace

void KeysInUse::acquire(const std::string& key) {
    std::optional<Job::Wait> wait;
    std::unique_lock lock(mutex_);
    while (!keys_.insert(key).second) {
        if (!wait) wait.emplace();
        released_.wait_for(lock, std::chrono::milliseconds(50));
        check_job();
    }
}

void KeysInUse::release(const std::string& key) {
    const std::lock_guard lock(mutex_);
    keys_.erase(key);
    released_.notify_all();
}

IdempotencyKey::IdempotencyKey(KeysInUse& in_use, std::string_view owner, std::string_view key,
                               const http::Exchange& exchange)
    : in_use_(&in_use),
      digest_(digest_of_pair(owner, key)),
      request_digest_(digest_of_pair(exchange.method(), exchange.target())) {
    if (key.empty() || key.size() > max_key_bytes) {
        fail(ErrorCode::bad_request, "an Idempotency-Key has 1 to {} bytes, not {}", max_key_bytes,
             key.size());
    }
    in_use.acquire(digest_);
}

std::string IdempotencyKey::encode(const KeptReply& kept) const {
    const Reply& reply = kept.reply;
    storage::Encoder receipt;
    receipt.raw(request_digest_)
        .number(static_cast<std::uint16_t>(reply.status))
        .number(reply.commit.value_or(0));

    std::size_t bytes = reply.body.size();
    for (const std::string& warning : reply.warnings) bytes += warning.size();
    if (kept.is_whole && !reply.long_body && bytes <= max_kept_reply_bytes) {
        receipt.text(reply.media_type).text(reply.etag.value_or("")).text(reply.body);
        for (const std::string& warning : reply.warnings) receipt.text(warning);
    }
    return receipt.take();
}

KeptReply IdempotencyKey::decode(std::string_view receipt) const {
    storage::Decoder in(receipt);
    if (in.raw(pair_digest_bytes) != request_digest_) {
        fail(ErrorCode::bad_request,
             "this Idempotency-Key was used with another method or URL; give each write its own");
    }
    Reply reply{.status = in.number<std::uint16_t>()};
    if (const auto commit = in.number<std::uint64_t>(); commit != 0) reply.commit = commit;
    if (in.rest().empty()) return {.reply = std::move(reply), .is_whole = false};

    reply.media_type = in.text();
    if (const std::string_view etag = in.text(); !etag.empty()) reply.etag = etag;
    reply.body = in.text();
    while (!in.rest().empty()) reply.warnings.emplace_back(in.text());
    return {.reply = std::move(reply)};
}

}  // namespace eindb::server

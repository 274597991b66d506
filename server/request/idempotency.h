#pragma once

// `Idempotency-Key`: a write's reply is kept in a receipt, which answers every later copy.

#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "server/http/exchange.h"
#include "server/request/reply.h"

namespace eindb::server {

/// The keys of the requests under way. Callable from any thread.
class KeysInUse {
public:
    /// Waits until no other request has `key`. Throws if the current job ends first.
    void acquire(const std::string& key);
    void release(const std::string& key);

private:
    std::mutex mutex_;
    std::condition_variable released_;
    std::set<std::string> keys_;
};

struct KeptReply {
    Reply reply;
    /// If not, only the status and the commit were kept.
    bool is_whole = true;
};

/// A request's key, which no other request has while this lives. So of two copies that race, the
/// second finds the receipt of the first.
class IdempotencyKey {
public:
    /// `owner` keeps the keys of different tokens apart. Throws `bad_request` for a bad key.
    IdempotencyKey(KeysInUse& in_use, std::string_view owner, std::string_view key,
                   const http::Exchange& exchange);
    ~IdempotencyKey() { in_use_->release(digest_); }
    IdempotencyKey(const IdempotencyKey&) = delete;
    IdempotencyKey& operator=(const IdempotencyKey&) = delete;

    /// The key of the receipt.
    const std::string& digest() const { return digest_; }

    /// The text of the receipt, which holds no body and no warning if they are long.
    std::string encode(const KeptReply& kept) const;
    /// Throws `bad_request` if the receipt is that of another method or URL.
    KeptReply decode(std::string_view receipt) const;

private:
    KeysInUse* in_use_;
    std::string digest_;
    std::string request_digest_;
};

}  // namespace eindb::server

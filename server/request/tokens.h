#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "server/request/token.h"
#include "storage/database.h"

namespace eindb::server {

/// The named tokens that are in use. The database has the last word on each, so a token that is
/// revoked on a leader is refused by a follower as soon as that has the commit. Any thread may
/// call.
class Tokens {
public:
    /// Gives up all that belongs to this `Rights::holder`.
    using Release = std::function<void(const std::string& holder)>;

    /// `release` is called for each token that is found to have expired or been revoked.
    Tokens(storage::Database& database, Release release);

    /// The valid token of this secret, or null.
    std::shared_ptr<const Token> identify(std::string_view secret);

    /// Looks for tokens that have ended now, as a thread does a few times a second.
    void release_ended();

private:
    void release_until(const std::stop_token& stop);

    storage::Database* database_;
    Release release_;

    std::mutex mutex_;
    /// By the hash of the secret, which is also the holder.
    std::map<std::string, std::shared_ptr<const Token>, std::less<>> in_use_;

    std::mutex releasing_;
    std::jthread releaser_;
};

}  // namespace eindb::server

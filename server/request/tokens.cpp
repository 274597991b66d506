#include "server/request/tokens.h"

#include <chrono>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "server/base/log.h"
#include "storage/base/clock.h"

namespace eindb::server {

Tokens::Tokens(storage::Database& database, Release release)
    : database_(&database),
      release_(std::move(release)),
      releaser_([this](const std::stop_token& stop) { release_until(stop); }) {}

std::shared_ptr<const Token> Tokens::identify(std::string_view secret) {
    const std::optional<std::string_view> name = Token::name_in(secret);
    if (!name) return nullptr;
    // Only hashes are compared, so the time that this takes says nothing about a secret.
    const std::string hash = Token::hash_of(secret);
    std::shared_ptr<const Token> token;
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = in_use_.find(hash); found != in_use_.end()) token = found->second;
    }
    if (token) return database_->honours(token->rights()) ? token : nullptr;

    std::optional<Token> stored = Token::load(*database_->read({}), *name);
    if (!stored || stored->rights().holder() != hash || stored->has_expired()) return nullptr;
    token = std::make_shared<const Token>(std::move(*stored));
    const std::lock_guard lock(mutex_);
    in_use_.emplace(hash, token);
    return token;
}

void Tokens::release_ended() {
    // A caller returns only when the work is done, even if another has begun it.
    const std::lock_guard releasing(releasing_);
    std::vector<std::shared_ptr<const Token>> tokens;
    {
        const std::lock_guard lock(mutex_);
        for (const auto& [hash, token] : in_use_) tokens.push_back(token);
    }
    for (const std::shared_ptr<const Token>& token : tokens) {
        if (database_->honours(token->rights())) continue;
        const std::string holder(token->rights().holder());
        release_(holder);
        const std::lock_guard lock(mutex_);
        in_use_.erase(holder);
    }
}

void Tokens::release_until(const std::stop_token& stop) {
    while (storage::pause_for(std::chrono::milliseconds(250), stop)) {
        try {
            release_ended();
        } catch (const std::exception& error) {
            log::debug(fmt::format("the tokens could not be checked: {}", error.what()));
        }
    }
}

}  // namespace eindb::server

#pragma once

// A named token, and the document in which the database keeps it.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/transactions/transaction.h"

namespace eindb::server {

/// Throws `bad_request` unless `name` suits a token or a stored program, which `kind` says. Such a
/// name needs no escaping in a header, a path or the log.
void validate_plain_name(std::string_view kind, std::string_view name);

/// What a token is made from.
struct TokenTerms {
    std::string name;
    /// Prefixes of names.
    std::vector<std::string> read;
    std::vector<std::string> write;
    /// Names of stored programs.
    std::vector<std::string> call;
    /// Microseconds since 1970, UTC.
    std::int64_t created = 0;
    std::optional<std::int64_t> expires;
};

class Token {
public:
    /// A secret is `eindb_`, the token's name, `_`, and 256 random bits in hex.
    static std::string new_secret(std::string_view name);
    /// Empty if `secret` does not have that form.
    static std::optional<std::string_view> name_in(std::string_view secret);
    /// SHA-256, in hex. The secret is random, so it needs neither a salt nor a slow hash.
    static std::string hash_of(std::string_view secret);

    static std::optional<Token> load(storage::Transaction& transaction, std::string_view name);
    /// In name order.
    static std::vector<Token> load_all(storage::Transaction& transaction);
    static void store(storage::Transaction& transaction, const TokenTerms& terms,
                      std::string_view secret);
    static void erase(storage::Transaction& transaction, std::string_view name);

    const TokenTerms& terms() const { return terms_; }
    const storage::Rights& rights() const { return rights_; }
    bool may_call(std::string_view program) const;
    bool has_expired() const;

private:
    Token(std::string_view name, std::string text);

    TokenTerms terms_;
    storage::Rights rights_;
};

}  // namespace eindb::server

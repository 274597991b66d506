#include "server/request/token.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <utility>

#include "storage/base/clock.h"
#include "storage/base/coding.h"
#include "storage/base/crypto.h"

namespace eindb::server {
namespace {

constexpr std::size_t max_plain_name_bytes = 64;
constexpr std::string_view secret_start = "eindb_";
constexpr std::size_t secret_digits = 64;

std::string token_key(std::string_view name) { return fmt::format("token/{}", name); }

bool is_letter_or_digit(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

bool is_plain_name(std::string_view name) {
    const auto is_allowed = [](char c) {
        return is_letter_or_digit(c) || std::string_view("-_.@").find(c) != std::string_view::npos;
    };
    return !name.empty() && name.size() <= max_plain_name_bytes && is_letter_or_digit(name[0]) &&
           std::ranges::all_of(name, is_allowed);
}

}  // namespace

void validate_plain_name(std::string_view kind, std::string_view name) {
    if (is_plain_name(name)) return;
    fail(ErrorCode::bad_request,
         "'{:.100}' cannot name a {}: a name has up to {} ASCII letters, digits and signs among "
         "'-_.@', and starts with a letter or a digit",
         name, kind, max_plain_name_bytes);
}

std::string Token::new_secret(std::string_view name) {
    return fmt::format("{}{}_{}{}", secret_start, name, storage::random_id(), storage::random_id());
}

std::optional<std::string_view> Token::name_in(std::string_view secret) {
    const std::size_t others = secret_start.size() + 1 + secret_digits;
    if (!secret.starts_with(secret_start) || secret.size() <= others) return std::nullopt;
    const std::string_view name = secret.substr(secret_start.size(), secret.size() - others);
    return is_plain_name(name) ? std::optional(name) : std::nullopt;
}

std::string Token::hash_of(std::string_view secret) {
    return storage::to_hex(storage::sha256(secret));
}

Token::Token(std::string_view name, std::string text) {
    const nlohmann::json document = nlohmann::json::parse(text);
    terms_.name = name;
    document.at("read").get_to(terms_.read);
    document.at("write").get_to(terms_.write);
    document.at("call").get_to(terms_.call);
    document.at("created").get_to(terms_.created);

    storage::Grant grant{.author = terms_.name,
                         .holder = document.at("sha256").get<std::string>(),
                         .read = terms_.read,
                         .write = terms_.write,
                         .document_key = token_key(name),
                         .document_text = std::move(text)};
    if (document.contains("expires")) {
        terms_.expires = document.at("expires").get<std::int64_t>();
        grant.expiry =
            std::chrono::system_clock::time_point(std::chrono::microseconds(*terms_.expires));
    }
    rights_ = storage::Rights(std::move(grant));
}

std::optional<Token> Token::load(storage::Transaction& transaction, std::string_view name) {
    std::optional<std::string> text = transaction.document(token_key(name));
    return text ? std::optional(Token(name, std::move(*text))) : std::nullopt;
}

std::vector<Token> Token::load_all(storage::Transaction& transaction) {
    const std::string prefix = token_key("");
    std::vector<Token> all;
    for (const std::string& key : transaction.document_keys(prefix)) {
        all.push_back(*load(transaction, key.substr(prefix.size())));
    }
    return all;
}

void Token::store(storage::Transaction& transaction, const TokenTerms& terms,
                  std::string_view secret) {
    nlohmann::json document{{"sha256", hash_of(secret)},
                            {"read", terms.read},
                            {"write", terms.write},
                            {"call", terms.call},
                            {"created", terms.created}};
    if (terms.expires) document["expires"] = *terms.expires;
    transaction.put_document(token_key(terms.name), document.dump());
}

void Token::erase(storage::Transaction& transaction, std::string_view name) {
    transaction.put_document(token_key(name), std::nullopt);
}

bool Token::may_call(std::string_view program) const {
    return std::ranges::find(terms_.call, program) != terms_.call.end();
}

bool Token::has_expired() const {
    return terms_.expires && *terms_.expires <= storage::now_in_microseconds();
}

}  // namespace eindb::server

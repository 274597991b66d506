// Making, listing and revoking named tokens.

#include <cmath>

#include "core/base/parse_number.h"
#include "protocol/formats/json/syntax.h"
#include "server/routes/common/database_handle.h"
#include "server/routes/common/json.h"
#include "server/routes/table.h"
#include "storage/base/clock.h"

namespace eindb::server {
namespace payload {

constexpr std::string_view token_schemas = R"({
    "Strings": {"type": "array", "items": {"type": "string"}},
    "TokenTerms": {
      "type": "object", "required": ["name"], "additionalProperties": false,
      "properties": {"name": {"type": "string"},
                     "read": {"$ref": "#/components/schemas/Strings"},
                     "write": {"$ref": "#/components/schemas/Strings"},
                     "call": {"$ref": "#/components/schemas/Strings"},
                     "ttl": {"type": ["number", "null"], "exclusiveMinimum": 0}}},
    "Token": {
      "type": "object",
      "required": ["name", "read", "write", "call", "created", "expires", "expired"],
      "properties": {"name": {"type": "string"},
                     "read": {"$ref": "#/components/schemas/Strings"},
                     "write": {"$ref": "#/components/schemas/Strings"},
                     "call": {"$ref": "#/components/schemas/Strings"},
                     "created": {"type": "string", "format": "date-time"},
                     "expires": {"type": ["string", "null"], "format": "date-time"},
                     "expired": {"type": "boolean"}}},
    "NewToken": {
      "type": "object", "required": ["name", "token"],
      "properties": {"name": {"type": "string"}, "token": {"type": "string"}}},
    "Tokens": {
      "type": "object", "required": ["tokens"],
      "properties": {
        "tokens": {"type": "array", "items": {"$ref": "#/components/schemas/Token"}}}}})";
constexpr Payload token_terms = json_payload("TokenTerms", token_schemas);
constexpr Payload new_token = json_payload("NewToken");
constexpr Payload tokens = json_payload("Tokens");

}  // namespace payload

namespace {

/// Each request of a token compares its document with the stored one.
constexpr std::size_t max_terms_bytes = std::size_t{64} << 10U;

/// A server without `--token` lets anyone in, so a named token would only seem to protect it.
void require_own_token(const Request& request) {
    if (!request.config().access.token.empty()) return;
    fail(ErrorCode::forbidden, "named tokens need a server that has a --token of its own");
}

std::vector<std::string> strings_of(const std::string& member, std::string_view list) {
    if (!list.starts_with('[')) {
        fail(ErrorCode::bad_request, R"("{}" must be a list of strings, even of one)", member);
    }
    std::vector<std::string> strings;
    json::for_each_item(list, [&](std::string_view item) {
        strings.push_back(json::string_value(item, fmt::format(R"(an item of "{}")", member)));
    });
    return strings;
}

std::vector<std::string> prefixes_of(const std::string& member, std::string_view list) {
    std::vector<std::string> prefixes = strings_of(member, list);
    for (const std::string& prefix : prefixes) {
        if (prefix.find_first_not_of('.') == std::string::npos) continue;
        try {
            validate_name(prefix);
        } catch (const Error& error) {
            fail(ErrorCode::bad_request, R"(no name can start with a prefix in "{}": {})", member,
                 error.what());
        }
    }
    return prefixes;
}

std::int64_t lifetime_in_microseconds(std::string_view ttl) {
    constexpr double longest_seconds = 100 * 366 * 24 * 3600.0;
    const std::optional<double> seconds = parse_number<double>(ttl);
    if (!seconds || !(*seconds > 0 && *seconds <= longest_seconds)) {
        fail(ErrorCode::bad_request,
             R"("ttl" must be a number of seconds, above 0 and at most a century, not {:.100})",
             ttl);
    }
    return static_cast<std::int64_t>(std::ceil(*seconds * 1e6));
}

TokenTerms read_terms(Request& request) {
    const std::string text = request.read_text(request.body());
    if (text.size() > max_terms_bytes) {
        fail(ErrorCode::too_large, "a token's terms may have {} bytes at most; use wider prefixes",
             max_terms_bytes);
    }
    TokenTerms terms{.created = storage::now_in_microseconds()};
    const auto read_member = [&](const std::string& member, std::string_view value) {
        if (member == "name") {
            terms.name = json::string_value(value, R"("name")");
        } else if (member == "read" || member == "write") {
            (member == "read" ? terms.read : terms.write) = prefixes_of(member, value);
        } else if (member == "call") {
            terms.call = strings_of(member, value);
        } else if (member == "ttl") {
            if (value != "null") terms.expires = terms.created + lifetime_in_microseconds(value);
        } else {
            fail(ErrorCode::bad_request,
                 "a token has no '{:.100}'; it takes name, read, write, call and ttl", member);
        }
    };
    json::for_each_member(json::whole_object(text), read_member);

    validate_plain_name("token", terms.name);
    for (const std::string& program : terms.call) validate_plain_name("program", program);
    if (terms.read.empty() && terms.write.empty() && terms.call.empty()) {
        fail(
            ErrorCode::bad_request,
            R"(the token could do nothing; give it "read", "write" or "call", where the prefix "" )"
            "is every name");
    }
    return terms;
}

void warn_of_wildcards(Request& request, const TokenTerms& terms) {
    for (const auto* prefixes : {&terms.read, &terms.write}) {
        for (const std::string& prefix : *prefixes) {
            if (prefix.find('*') == std::string::npos) continue;
            return request.warn(fmt::format(
                "the * in '{}' is an ordinary character; a prefix covers all that follows it",
                prefix));
        }
    }
}

void create_token(Request& request) {
    require_own_token(request);
    refuse_preconditions(request);
    const TokenTerms terms = read_terms(request);
    const std::string secret = Token::new_secret(terms.name);
    // This form of `write` keeps no reply for a repeated request, and so no secret.
    const auto outcome = DatabaseHandle(request).write([&](storage::Transaction& transaction) {
        const std::optional<Token> old = Token::load(transaction, terms.name);
        if (old && !old->has_expired()) {
            fail(ErrorCode::conflict, "the token '{}' exists; revoke it, or choose another name",
                 terms.name);
        }
        Token::store(transaction, terms, secret);
    });
    warn_of_wildcards(request, terms);
    request.set_header("Eindb-Commit", std::to_string(outcome.commit.value()));
    request.set_header("Cache-Control", "no-store");
    request.reply_json(201, json_text({{"name", terms.name}, {"token", secret}}));
}

void list_tokens(Request& request) {
    require_own_token(request);
    Json rows = Json::array();
    for (const Token& token : Token::load_all(*DatabaseHandle(request).read())) {
        const TokenTerms& terms = token.terms();
        rows.push_back({{"name", terms.name},
                        {"read", terms.read},
                        {"write", terms.write},
                        {"call", terms.call},
                        {"created", timestamp_text(terms.created)},
                        {"expires", terms.expires ? Json(timestamp_text(*terms.expires)) : Json()},
                        {"expired", token.has_expired()}});
    }
    request.reply_json(200, json_text({{"tokens", rows}}));
}

void revoke_token(Request& request) {
    require_own_token(request);
    refuse_preconditions(request);
    const std::string name = request.path_argument(0);
    validate_plain_name("token", name);
    const auto body = [&](storage::Transaction& transaction) {
        if (!Token::load(transaction, name))
            fail(ErrorCode::not_found, "there is no token named '{}'", name);
        Token::erase(transaction, name);
    };
    const Reply reply = DatabaseHandle(request).write(body, no_content);
    request.tokens().release_ended();
    request.reply(reply);
}

}  // namespace

// None waits in a queue, which the very token that is to be revoked may have filled.
Routes token_routes() {
    return {
        {.methods = "POST",
         .path = "/v1/tokens",
         .access = AccessLevel::admin,
         .handle = create_token,
         .id = "create_token",
         .summary = "Make a named token, and show its secret once",
         .takes = payload::token_terms,
         .gives = payload::new_token,
         .statuses = {201},
         .queue = QueueKind::none},
        {.methods = "GET",
         .path = "/v1/tokens",
         .access = AccessLevel::admin,
         .handle = list_tokens,
         .id = "list_tokens",
         .summary = "List the named tokens",
         .gives = payload::tokens,
         .queue = QueueKind::none},
        {.methods = "DELETE",
         .path = "/v1/tokens/{name}",
         .access = AccessLevel::admin,
         .handle = revoke_token,
         .id = "revoke_token",
         .summary = "Revoke a named token",
         .gives = payload::none,
         .statuses = {204},
         .queue = QueueKind::none},
    };
}

}  // namespace eindb::server

#include "clients/cli/http/sharing_replies.h"

#include "clients/cli/http/json.h"

namespace eindb::cli {

namespace {

std::string quoted_items(const Json& list) {
    const std::string text = plain(list);
    return list.empty() ? "-" : text.substr(1, text.size() - 2);
}

TokenEntry token_entry(const Json& token) {
    std::string expires = token.at("expires").is_null() ? "never" : plain(token.at("expires"));
    if (token.at("expired").get<bool>()) expires += " (expired)";
    return {.name = plain(token.at("name")),
            .read = quoted_items(token.at("read")),
            .write = quoted_items(token.at("write")),
            .call = quoted_items(token.at("call")),
            .expires = expires,
            .json = token.dump()};
}

ProgramEntry program_entry(const Json& program) {
    std::string parameters;
    for (const Json& parameter : program.at("parameters")) {
        parameters += (parameters.empty() ? "" : ", ") + plain(parameter.at("name"));
        if (!parameter.at("default").is_null()) parameters += "=" + plain(parameter.at("default"));
    }
    const std::string description = plain(program.at("description"));
    return {.name = plain(program.at("name")),
            .parameters = parameters,
            .summary = description.substr(0, description.find('\n')),
            .json = program.dump()};
}

}  // namespace

std::string token_terms(const std::string& name, const TokenRights& rights) {
    Json terms{
        {"name", name}, {"read", rights.read}, {"write", rights.write}, {"call", rights.call}};
    if (rights.seconds) terms["ttl"] = *rights.seconds;
    try {
        return terms.dump();
    } catch (const Json::type_error&) {
        throw Failure("the names and prefixes of a token must be UTF-8");
    }
}

std::vector<TokenEntry> parse_tokens(std::string_view body) {
    return read_page(body, "tokens", token_entry).items;
}

ProgramEntry parse_program(std::string_view body) { return read_reply(body, program_entry); }

std::vector<ProgramEntry> parse_programs(std::string_view body) {
    return read_page(body, "programs", program_entry).items;
}

}  // namespace eindb::cli

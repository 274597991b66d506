#pragma once

// The JSON of tokens and stored programs. Each parser throws `Failure`, as those of replies.h do.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eindb::cli {

struct TokenRights {
    std::vector<std::string> read;
    std::vector<std::string> write;
    std::vector<std::string> call;
    std::optional<double> seconds;
};

/// The body that asks for a token.
std::string token_terms(const std::string& name, const TokenRights& rights);

struct TokenEntry {
    std::string name;
    /// Each lists its items in quotes.
    std::string read;
    std::string write;
    std::string call;
    std::string expires;
    std::string json;
};

struct ProgramEntry {
    std::string name;
    /// As in a `def`: "x, k=2".
    std::string parameters;
    /// The first line of its description.
    std::string summary;
    std::string json;
};

std::vector<TokenEntry> parse_tokens(std::string_view body);
ProgramEntry parse_program(std::string_view body);
std::vector<ProgramEntry> parse_programs(std::string_view body);

}  // namespace eindb::cli

#pragma once

// The bodies in which programs and their parameters are sent.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/formats/json/parameters.h"
#include "protocol/language/program.h"
#include "server/request/request.h"

namespace eindb::server {

/// The names of the columns of each table among a program's parameters.
using TableHeaders = std::vector<std::vector<std::string>>;

/// What a multipart body holds.
struct Form {
    std::string program{};
    language::Bindings parameters{};
    TableHeaders headers{};
};

/// In the form of a query, the part `query` is the program. In the other it is a parameter too.
enum class FormKind : std::uint8_t { query, arguments };

bool has_form(const Request& request);
Form read_form(Request& request, FormKind kind, ParameterMemory& memory);

/// Calls `parse` for `text`, which is the whole body, unless curl seems to have spoilt that.
language::Program parse_sent_program(const Request& request, std::string_view text,
                                     const std::function<language::Program()>& parse);

}  // namespace eindb::server

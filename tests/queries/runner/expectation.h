#pragma once

#include <optional>
#include <string>

#include "core/base/error.h"
#include "core/value/value.h"
#include "tests/queries/runner/query_file.h"

namespace eindb::test {

// Each describes what happened if that is not what `expectation` says.

/// Computes the reply, and so may throw.
std::optional<std::string> check_reply(const Step& expectation, const Value& reply);
std::optional<std::string> check_error(const Step& expectation, const Error& error);

}  // namespace eindb::test

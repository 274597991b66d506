#pragma once

// Debian 12 has Catch2 2, and newer systems have Catch2 3.
#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <string>

#include "core/base/error.h"

namespace eindb::test {

/// "code: message" of the error that `action` throws, or "no error".
template <class Action>
std::string failure_of(Action&& action) {
    try {
        action();
    } catch (const Error& error) {
        return std::string(to_string(error.code())) + ": " + error.what();
    }
    return "no error";
}

}  // namespace eindb::test

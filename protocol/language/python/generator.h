#pragma once

#include <cstdint>
#include <string>

#include "core/value/object.h"

namespace eindb::language {

/// What `default_rng` gives. It is the one value whose copies share a state, since a function
/// that is given one must not repeat its caller's draws.
struct Generator final : Object {
    explicit Generator(std::uint64_t seed) : seed(seed) {}
    std::string describe() const override { return "a random generator"; }

    std::uint64_t seed;
    mutable std::uint64_t draws = 0;
};

}  // namespace eindb::language

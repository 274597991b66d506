#pragma once

#include <cstdint>
#include <string_view>

#include "protocol/tinychain/methods/method.h"
#include "protocol/tinychain/runtime/backend.h"

namespace eindb::tinychain {

/// Runs the op graphs and the calls of one request. An op's entries are evaluated only if its last
/// entry needs them, each at most once, and in any order of listing.
class Evaluator final : public Caller {
public:
    Evaluator(Backend& backend, std::uint64_t seed) : backend_(&backend), seed_(seed) {}

    Backend& backend() const { return *backend_; }
    std::uint64_t next_seed() override { return seed_++; }
    void reseed(std::uint64_t seed) override { seed_ = seed; }

    /// An expression that sees only these ids.
    State evaluate(const State& expression, Map ids);

    /// Calls what an absolute path names: a constructor, a part of a service, an error to raise.
    State call_path(std::string_view path, const Invocation& invocation);

    State call(State subject, std::string_view path, const Invocation& invocation) override;
    State call(const Closure& op, const Invocation& invocation);

private:
    class Scope;

    std::optional<State> member(const State& subject, std::string_view name);

    Backend* backend_;
    std::uint64_t seed_;
    /// How many evaluations are under way, one inside another.
    int depth_ = 0;
    /// The service versions that have been read, by path.
    Map services_;
};

/// Whether `expression` is an object with one key that is a subject, and if so, that member.
const Map::value_type* as_form(const State& expression);

}  // namespace eindb::tinychain

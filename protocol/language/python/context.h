#pragma once

#include <cstddef>
#include <cstdint>

#include "core/registry/operation.h"
#include "core/value/node_memory.h"
#include "protocol/language/base/options.h"

namespace eindb::language {

/// The limits and the random state of one run.
class Context : public Environment {
public:
    Context(const Limits& limits, std::uint64_t seed) : limits_(limits), seed_(seed) {}
    virtual ~Context() = default;

    /// The context that a builtin or a method was called in.
    static Context& of(const Call& call) { return dynamic_cast<Context&>(call.environment()); }

    std::uint64_t next_seed() override;
    void reseed(std::uint64_t seed) override {
        seed_ = seed;
        draws_ = 0;
    }

    /// Runs `action` with a sequence of seeds of its own, and then goes on with the former.
    Value with_seed(std::uint64_t seed, const std::function<Value()>& action);

    /// Each throws `too_large`. Call them before allocating.
    void check_length(std::size_t items) const;
    void check_string(std::size_t bytes) const;
    void check_memory(std::size_t bytes) const;
    /// For a list or dict that has just been made or has grown, or a string.
    void check(const Value& value) const;

private:
    Limits limits_;
    std::uint64_t seed_;
    std::uint64_t draws_ = 0;
};

/// From an integer, or a list of them. Throws `type_error`.
std::uint64_t seed_from(const Value& value);

/// The `n`th seed, from 1, of the sequence that `start` begins.
std::uint64_t nth_seed(std::uint64_t start, std::uint64_t n);

/// `a * b`, or the largest size if that overflows.
std::size_t saturating_product(std::size_t a, std::size_t b);

}  // namespace eindb::language

#pragma once

// TinyChain's tensor protocol, as its 0.17 client speaks it, translated onto the engine's graph.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/error.h"
#include "protocol/tinychain/runtime/backend.h"
#include "protocol/tinychain/state/message.h"

namespace eindb::tinychain {

struct Invocation;

/// Immutable, so that it can be run again after a conflict.
class ParsedRequest {
public:
    /// `key` is JSON, and so is `body` unless the verb is GET. Throws `bad_request` or `too_large`.
    ParsedRequest(Verb verb, std::string path, const std::optional<std::string>& key,
                  std::string body);

    /// Whether its writes must be discarded.
    bool is_hypothetical() const;

    /// `seed` decides every random tensor. Time is bounded by the current `Job`.
    Reply run(Backend& backend, std::uint64_t seed) const;

private:
    std::string path_;
    std::string body_;
    std::shared_ptr<const Invocation> invocation_;
};

/// `{"<kind>": "<message>"}`.
std::string error_json(const Error& error);

}  // namespace eindb::tinychain

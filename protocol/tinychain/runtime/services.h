#pragma once

// The tree under /service. Each directory, service and version is one document, under the key
// "tinychain/" + its path. The document is "directory", "service", or the definition as it was
// sent. A version's chains are the stored tensors named its path + "/" + the member.

#include <cstdint>
#include <string>
#include <string_view>

#include "protocol/tinychain/runtime/evaluator.h"

namespace eindb::tinychain {

enum class EntryKind : std::uint8_t { directory, service, version };

/// The entry that a path leads to.
struct ServicePath {
    EntryKind kind = EntryKind::directory;
    /// "service/ns/name/1.0.0".
    std::string entry;
    std::string document;
    /// What the path names within a version.
    std::string_view rest;
};

/// `path` begins with "service". Throws `not_found`.
ServicePath find_service_path(Backend& backend, std::string_view path);

/// Answers a GET on a directory or a service.
State list_entry(Backend& backend, const ServicePath& path, const Invocation& invocation);

/// Answers a PUT on either: makes the directory, service or version `name`, unless it is there.
void create_entry(Evaluator& evaluator, const ServicePath& parent, const std::string& name,
                  const State& body, std::string_view body_text);

Service read_service(const ServicePath& version);

/// The value of one member of `service`. Throws `not_found`.
State service_member(Evaluator& evaluator, const State& service, std::string_view name);

}  // namespace eindb::tinychain

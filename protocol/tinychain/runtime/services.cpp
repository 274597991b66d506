#include "protocol/tinychain/runtime/services.h"

#include <algorithm>

#include "protocol/formats/format.h"
#include "protocol/tinychain/state/names.h"
#include "protocol/tinychain/state/tensors.h"

namespace eindb::tinychain {
namespace {

constexpr std::string_view directory_document = "directory";
constexpr std::string_view service_document = "service";

std::string document_key(std::string_view entry) { return fmt::format("tinychain/{}", entry); }

/// Paths become the names of tensors, and so follow their rules.
std::string child_path(std::string_view parent, std::string_view name) {
    if (name.empty() || name == "." || name == ".." ||
        name.find_first_of("/$ ") != std::string_view::npos) {
        fail(ErrorCode::bad_request, "'{}' cannot be a segment of a path", name);
    }
    std::string path = fmt::format("{}/{}", parent, name);
    validate_addressable_name(path);
    return path;
}

[[noreturn]] void refuse_missing(std::string_view parent, std::string_view name) {
    if (name == "replicas") {
        fail(ErrorCode::not_implemented, "eindb serves a Service from one host, without replicas");
    }
    fail(ErrorCode::not_found, "there is no '{}' in /{}", name, parent);
}

/// The members of a definition. Its one key is the lead replica's address, which is ignored.
const Map& members_of(const State& definition) {
    const Map::value_type* form = as_form(definition);
    return form != nullptr ? form->second.to_map() : definition.to_map();
}

std::optional<Chain> chain_of(const State& member) {
    const Map::value_type* form = as_form(member);
    const auto name = form != nullptr ? path_below("/state/chain", form->first) : std::nullopt;
    return name ? std::optional(parse_chain(*name)) : std::nullopt;
}

void create_chain(Evaluator& evaluator, const std::string& name, Chain chain, const State& member) {
    const State contents = evaluator.evaluate(as_form(member)->second.to_tuple(1)[0], {});
    evaluator.backend().catalog().create_zeros(name, contents.to_tensor().type(), {.chain = chain});
}

void install(Evaluator& evaluator, const std::string& path, const State& definition,
             std::string_view text) {
    Backend& backend = evaluator.backend();
    backend.require_write(path + "/");
    const Map& members = members_of(definition);
    const std::optional<std::string> installed = backend.document(document_key(path));
    if (!installed) {
        backend.put_document(document_key(path), text);
    } else if (!same_state(members, members_of(parse_state(*installed, "the definition")))) {
        fail(ErrorCode::bad_request, "/{} has another definition; give this one a new version",
             path);
    }
    for (const auto& [name, member] : members) {
        const std::optional<Chain> chain = chain_of(member);
        if (!chain) continue;
        // Installing again brings back, as zeros, a tensor that the native API has deleted.
        const std::string tensor = child_path(path, name);
        if (!installed || !backend.catalog().find(tensor)) {
            create_chain(evaluator, tensor, *chain, member);
        }
    }
}

}  // namespace

ServicePath find_service_path(Backend& backend, std::string_view path) {
    ServicePath found{.entry = std::string(take_segment(path))};
    while (!path.empty() && found.kind != EntryKind::version) {
        const std::string_view name = take_segment(path);
        std::string entry = fmt::format("{}/{}", found.entry, name);
        // A directory is open on the way to what may be read, but a definition names all it holds.
        if (found.kind == EntryKind::service || !backend.may_read_some(entry + "/"))
            backend.require_read(entry + "/");
        const bool could_exist = entry.size() <= 255 && name.find('\0') == std::string_view::npos;
        auto document = could_exist ? backend.document(document_key(entry)) : std::nullopt;
        if (!document) refuse_missing(found.entry, name);

        if (found.kind == EntryKind::service) {
            found.kind = EntryKind::version;
        } else if (*document == service_document) {
            found.kind = EntryKind::service;
        }
        found.entry = std::move(entry);
        found.document = std::move(*document);
    }
    found.rest = path;
    return found;
}

State list_entry(Backend& backend, const ServicePath& path, const Invocation& invocation) {
    if (invocation.verb != Verb::get) {
        fail(ErrorCode::method_not_allowed, "/{} takes GET, or a PUT that is a request of its own",
             path.entry);
    }
    const std::string prefix = document_key(path.entry) + "/";
    Map entries;
    Tuple versions;
    for (const std::string& key : backend.document_keys(prefix)) {
        std::string name = key.substr(prefix.size());
        if (name.find('/') != std::string::npos) continue;
        if (!backend.may_read_some(fmt::format("{}/{}/", path.entry, name))) continue;
        if (path.kind == EntryKind::service) {
            versions.emplace_back(std::move(name));
        } else {
            entries.emplace(name, Scalar::boolean(backend.document(key) == directory_document));
        }
    }
    return path.kind == EntryKind::service ? State(versions) : State(entries);
}

void create_entry(Evaluator& evaluator, const ServicePath& parent, const std::string& name,
                  const State& body, std::string_view body_text) {
    const std::string path = child_path(parent.entry, name);
    if (parent.kind == EntryKind::service) {
        install(evaluator, path, body, body_text);
        return;
    }
    const auto wanted = body.to_number().to_bool() ? directory_document : service_document;
    Backend& backend = evaluator.backend();
    const std::optional<std::string> existing = backend.document(document_key(path));
    if (existing == wanted && backend.may_read_some(path + "/")) return;
    backend.require_write(path + "/");
    if (existing) fail(ErrorCode::bad_request, "/{} is a {}, not a {}", path, *existing, wanted);
    backend.put_document(document_key(path), wanted);
}

Service read_service(const ServicePath& version) {
    return {version.entry, members_of(parse_state(version.document, "the definition"))};
}

State service_member(Evaluator& evaluator, const State& service, std::string_view name) {
    const auto& [path, members] = *service.get<Service>();
    const auto found = members.find(name);
    if (found == members.end()) refuse_missing(path, name);
    if (chain_of(found->second))
        return stored(evaluator.backend().catalog(), child_path(path, name));
    return evaluator.evaluate(found->second, {{"self", service}});
}

}  // namespace eindb::tinychain

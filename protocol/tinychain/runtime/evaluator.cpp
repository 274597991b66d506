#include "protocol/tinychain/runtime/evaluator.h"

#include <algorithm>

#include "core/base/job.h"
#include "core/base/parse_number.h"
#include "protocol/tinychain/methods/method.h"
#include "protocol/tinychain/runtime/scope.h"
#include "protocol/tinychain/runtime/services.h"
#include "protocol/tinychain/state/names.h"

namespace eindb::tinychain {
namespace {

[[noreturn]] void raise_error(std::string_view kind, const Invocation& invocation) {
    const std::optional<ErrorCode> code = find_error_kind(kind);
    if (!code) fail(ErrorCode::not_found, "there is no kind of error '{}'", kind);
    throw Error(*code, invocation.key.to_text());
}

void refuse_unsupported(std::string_view path) {
    for (const std::string_view other : {"/state/collection/table", "/state/collection/btree"}) {
        if (!path_below(other, path)) continue;
        fail(ErrorCode::not_implemented, "eindb stores tensors only, and has no {}", other);
    }
    if (path_below("/lib", path) || path_below("/class", path)) {
        fail(ErrorCode::not_implemented, "eindb has no libraries or classes; use a Service");
    }
    if (path_below("/state/chain", path)) {
        fail(ErrorCode::bad_request, "a chain can only be a member of a Service");
    }
}

}  // namespace

State Evaluator::evaluate(const State& expression, Map ids) {
    return Scope(*this, std::move(ids)).evaluate(expression);
}

State Evaluator::call_path(std::string_view path, const Invocation& invocation) {
    if (const auto kind = path_below("/error", path)) raise_error(*kind, invocation);
    if (path_below("/service", path)) {
        const ServicePath found = find_service_path(*backend_, path.substr(1));
        if (found.kind != EntryKind::version) return list_entry(*backend_, found, invocation);
        auto service = services_.find(found.entry);
        if (service == services_.end()) {
            service = services_.emplace(found.entry, read_service(found)).first;
        }
        return call(service->second, found.rest, invocation);
    }
    refuse_unsupported(path);
    return construct(*this, path, invocation);
}

State Evaluator::call(State subject, std::string_view path, const Invocation& invocation) {
    while (!path.empty()) {
        check_job();
        const std::string_view name = take_segment(path);
        if (std::optional<State> part = member(subject, name)) {
            subject = std::move(*part);
        } else if (path.empty()) {
            return call_method(*this, subject, name, invocation);
        } else {
            subject = call_method(*this, subject, name, {});
        }
    }
    const bool only_reads = invocation.verb == Verb::get && invocation.key.is_none();
    const auto* op = subject.get<Closure>();
    if (op != nullptr && (op->verb == Verb::get || !only_reads)) return call(*op, invocation);
    return only_reads ? subject : call_method(*this, subject, "", invocation);
}

State Evaluator::call(const Closure& op, const Invocation& invocation) {
    if (invocation.verb != op.verb) {
        fail(ErrorCode::method_not_allowed, "the op takes {}, not {}", verb_name(op.verb),
             verb_name(invocation.verb));
    }
    Map ids = op.verb == Verb::post ? invocation.body.to_map() : Map();
    for (std::size_t i = 0; i < op.names.size(); ++i) {
        ids.insert_or_assign(op.names[i], i == 0 ? invocation.key : invocation.body);
    }
    // A caller cannot put anything in the place of the op's own service.
    if (op.captured.contains("self")) ids.erase("self");
    ids.insert(op.captured.begin(), op.captured.end());
    State result = Scope(*this, std::move(ids)).run(op.entries);
    return op.verb == Verb::put ? State() : result;
}

std::optional<State> Evaluator::member(const State& subject, std::string_view name) {
    if (subject.get<Service>() != nullptr) return service_member(*this, subject, name);
    if (const auto* members = subject.get<Map>()) {
        if (const auto found = members->find(name); found != members->end()) return found->second;
    }
    if (const auto position = parse_number<Index>(name);
        position && subject.get<Tuple>() != nullptr)
        return call_method(*this, subject, "", {.key = Scalar::integer(*position)});
    return std::nullopt;
}

}  // namespace eindb::tinychain

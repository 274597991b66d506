#include "protocol/tinychain/adapter.h"

#include "protocol/formats/json/data.h"
#include "protocol/tinychain/runtime/evaluator.h"
#include "protocol/tinychain/runtime/services.h"
#include "protocol/tinychain/state/names.h"

namespace eindb::tinychain {
namespace {

State run_graph(Evaluator& evaluator, const Invocation& invocation) {
    const Map& parameters = invocation.body.to_map();
    if (parameters.size() != 1 || !parameters.contains("op")) {
        fail(ErrorCode::bad_request, "the body must have the one parameter 'op'");
    }
    const Invocation bare{.verb = Verb::post, .body = Map()};
    const State& op = parameters.begin()->second;
    if (op.get<Tuple>() != nullptr) return evaluator.call(Closure{.entries = op}, bare);
    const State defined = evaluator.evaluate(op, {});
    return defined.get<Closure>() != nullptr ? evaluator.call(defined, "", bare) : defined;
}

}  // namespace

ParsedRequest::ParsedRequest(Verb verb, std::string path, const std::optional<std::string>& key,
                             std::string body)
    : path_(std::move(path)), body_(std::move(body)) {
    Invocation invocation{.verb = verb};
    if (key) invocation.key = parse_state(*key, "the key");
    if (verb != Verb::get) invocation.body = parse_state(body_, "the body");
    invocation_ = std::make_shared<const Invocation>(std::move(invocation));
}

bool ParsedRequest::is_hypothetical() const { return path_ == "/transact/hypothetical"; }

Reply ParsedRequest::run(Backend& backend, std::uint64_t seed) const {
    Evaluator evaluator(backend, seed);
    const auto& [verb, key, body] = *invocation_;
    if (is_hypothetical()) return encode_state(run_graph(evaluator, *invocation_));

    if (verb == Verb::put && path_below("/service", path_)) {
        const ServicePath parent = find_service_path(backend, std::string_view(path_).substr(1));
        if (parent.kind != EntryKind::version) {
            create_entry(evaluator, parent, key.to_text(), body, body_);
            return encode_state({});
        }
    }
    const Invocation evaluated{verb, evaluator.evaluate(key, {}), evaluator.evaluate(body, {})};
    const State result = evaluator.call_path(path_, evaluated);
    const auto* service = result.get<Service>();
    return encode_state(service != nullptr ? State(service->members) : result);
}

std::string error_json(const Error& error) {
    return fmt::format("{{\"{}\":{}}}\n", error_kind(error.code()), json_string(error.what()));
}

}  // namespace eindb::tinychain

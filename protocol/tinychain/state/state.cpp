#include "protocol/tinychain/state/state.h"

#include <algorithm>
#include <cmath>

#include "core/base/job.h"

namespace eindb::tinychain {
namespace {

constexpr std::size_t max_state_depth = 256;
constexpr std::size_t max_state_weight = std::size_t{1} << 26U;
/// What the allocator and the bookkeeping add to each shared part.
constexpr std::size_t overhead_bytes = 128;

template <class T>
const T& expect_state(const State& state, std::string_view expected) {
    if (const T* value = state.get<T>()) return *value;
    fail(ErrorCode::bad_request, "expected {}, but got {}", expected, state.describe());
}

}  // namespace

void State::Extent::include(const State& part) {
    const Extent inner = part.extent();
    weight += inner.weight;
    depth = std::max(depth, inner.depth + 1);
    is_literal = is_literal && inner.is_literal;
    if (depth > max_state_depth || weight > max_state_weight) {
        fail(ErrorCode::too_large, "a value may have at most {} levels and {} parts",
             max_state_depth, max_state_weight);
    }
}

template <class T>
void State::share(T contents, const Extent& extent, std::size_t bytes) {
    value_ = std::make_shared<const Holder<T>>(Holder<T>{
        std::move(contents), extent, Reservation::require(bytes + overhead_bytes, "a value")});
}

State::State(std::string text) {
    const std::size_t bytes = text.size();
    share(std::move(text), {.weight = 1 + bytes / 8}, bytes);
}

State::State(Tuple items) {
    Extent extent;
    for (const State& item : items) extent.include(item);
    items.shrink_to_fit();
    const std::size_t bytes = items.size() * sizeof(State);
    share(std::move(items), extent, bytes);
}

State::State(Map members) {
    Extent extent{.is_literal = false};
    std::size_t bytes = 0;
    for (const auto& [name, member] : members) {
        extent.weight += name.size() / 8;
        extent.include(member);
        bytes += name.size() + overhead_bytes;
    }
    share(std::move(members), extent, bytes);
}

State::State(Closure closure) {
    Extent extent;
    for (const auto& [name, state] : closure.captured) {
        extent.include(state);
        // Only destruction goes inside a closure, and it visits nothing twice.
        extent.weight = 1;
    }
    const std::size_t bytes = (closure.captured.size() + 1) * overhead_bytes;
    share(std::move(closure), extent, bytes);
}

State::State(Service service) {
    const std::size_t bytes = service.members.size() * overhead_bytes;
    share(std::move(service), {}, bytes);
}

State::Extent State::extent() const {
    return std::visit(
        [](const auto& value) {
            if constexpr (requires { value->extent; }) {
                return value->extent;
            } else {
                return Extent{};
            }
        },
        value_);
}

bool State::is_literal() const { return extent().is_literal; }

TensorRef* State::tensor() const {
    const auto* tensor = std::get_if<std::shared_ptr<TensorRef>>(&value_);
    return tensor != nullptr ? tensor->get() : nullptr;
}

const Scalar& State::to_number() const { return expect_state<Scalar>(*this, "a number"); }
const std::string& State::to_text() const { return expect_state<std::string>(*this, "a string"); }
const Tuple& State::to_tuple() const { return expect_state<Tuple>(*this, "a tuple"); }
const Map& State::to_map() const { return expect_state<Map>(*this, "a map"); }

const Tuple& State::to_tuple(std::size_t size) const {
    const Tuple* items = get<Tuple>();
    if (items != nullptr && items->size() == size) return *items;
    fail(ErrorCode::bad_request, "expected a tuple of {}, but got {}", size, describe());
}

Index State::to_index() const {
    const auto& number = expect_state<Scalar>(*this, "an integer");
    const double real = number.real();
    if (is_signed(number.dtype()) ||
        (real == std::floor(real) && std::abs(real) < 0x1p63 && number.imag() == 0)) {
        return number.to_int64();
    }
    fail(ErrorCode::bad_request, "expected an integer below 2^63, but got {}", describe());
}

std::vector<Index> State::to_indices() const {
    const Tuple* items = get<Tuple>();
    if (items == nullptr) return {to_index()};
    std::vector<Index> indices;
    indices.reserve(items->size());
    for (const State& item : *items) indices.push_back(item.to_index());
    return indices;
}

Expr State::to_tensor() const {
    if (tensor() != nullptr) return tensor()->read();
    fail(ErrorCode::bad_request, "expected a tensor, but got {}", describe());
}

std::string State::describe() const {
    if (const auto* number = get<Scalar>()) return "the number " + to_string(*number);
    if (const auto* items = get<Tuple>()) return fmt::format("a tuple of {}", items->size());
    if (tensor() != nullptr) return "the tensor " + to_string(tensor()->read().type());
    if (get<DType>() != nullptr) return "a dtype";
    if (get<std::string>() != nullptr) return "a string";
    if (get<Map>() != nullptr) return "a map";
    if (get<Closure>() != nullptr) return "an op";
    return is_none() ? "null" : "a service";
}

bool same_state(const State& a, const State& b) {
    if (a.get<Scalar>() != nullptr && b.get<Scalar>() != nullptr) {
        const Scalar& x = a.to_number();
        const Scalar& y = b.to_number();
        const auto same = [](double p, double q) {
            return p == q || (std::isnan(p) && std::isnan(q));
        };
        const bool rounds = is_inexact(x.dtype()) || is_inexact(y.dtype());
        return same(x.real(), y.real()) && same(x.imag(), y.imag()) &&
               (rounds || x.to_uint64() == y.to_uint64());
    }
    if (a.get<Tuple>() != nullptr && b.get<Tuple>() != nullptr) {
        check_job();
        const Tuple& x = a.to_tuple();
        return std::equal(x.begin(), x.end(), b.to_tuple().begin(), b.to_tuple().end(), same_state);
    }
    if (a.get<Map>() != nullptr && b.get<Map>() != nullptr) {
        return std::equal(a.to_map().begin(), a.to_map().end(), b.to_map().begin(),
                          b.to_map().end(), [](const auto& x, const auto& y) {
                              return x.first == y.first && same_state(x.second, y.second);
                          });
    }
    if (a.get<std::string>() != nullptr && b.get<std::string>() != nullptr) {
        return a.to_text() == b.to_text();
    }
    if (a.get<DType>() != nullptr && b.get<DType>() != nullptr) {
        return *a.get<DType>() == *b.get<DType>();
    }
    return a.tensor() != nullptr ? a.tensor() == b.tensor() : a.is_none() && b.is_none();
}

void settle(const State& state) {
    if (TensorRef* tensor = state.tensor()) {
        tensor->settle();
    } else if (const auto* items = state.get<Tuple>()) {
        check_job();
        for (const State& item : *items) settle(item);
    } else if (const auto* members = state.get<Map>()) {
        for (const auto& [name, member] : *members) settle(member);
    }
}

}  // namespace eindb::tinychain

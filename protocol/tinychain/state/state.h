#pragma once

// What TinyChain calls a state: the value of an expression. Parsed JSON is a state too, so a
// request's syntax needs no type of its own.

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/index_map.h"
#include "core/graph/expr.h"
#include "core/ops/gather.h"
#include "core/tensor/catalog.h"
#include "protocol/tinychain/state/message.h"

namespace eindb::tinychain {

class State;
using Tuple = std::vector<State>;
using Map = std::map<std::string, State, std::less<>>;
struct Closure;

/// A tensor with an identity: every state that holds it sees a write to it.
class TensorRef {
public:
    virtual ~TensorRef() = default;

    /// The values now, in one of TinyChain's dtypes.
    virtual Expr read() const = 0;
    /// Casts and broadcasts `values`. Throws `bad_request` if the tensor is derived from another.
    virtual void write(const std::vector<AdvancedSubscript>& bounds, const Expr& values) = 0;
    /// Computes the values and lets go of the graph behind them, so that a loop stays small.
    virtual void settle() = 0;
};

/// One version of an installed service.
struct Service {
    /// "service/ns/name/1.0.0".
    std::string path;
    /// Not yet evaluated.
    Map members;
};

/// Copies are cheap and share their contents, which count against the working memory. Making one
/// that is too big or too deeply nested to walk throws `too_large`.
class State {
public:
    /// JSON's null.
    State() = default;
    State(const Scalar& number) : value_(number) {}
    State(DType dtype) : value_(dtype) {}
    State(std::string text);
    State(Tuple items);
    State(Map members);
    State(Closure closure);
    State(Service service);
    State(std::shared_ptr<TensorRef> tensor) : value_(std::move(tensor)) {}

    bool is_none() const { return value_.index() == 0; }
    /// Whether it holds no map, and so as an expression means itself.
    bool is_literal() const;

    /// Null unless the state is a `T`.
    template <class T>
    const T* get() const {
        if constexpr (std::is_same_v<T, Scalar> || std::is_same_v<T, DType>) {
            return std::get_if<T>(&value_);
        } else {
            const auto* shared = std::get_if<Shared<T>>(&value_);
            return shared != nullptr ? &(*shared)->contents : nullptr;
        }
    }
    TensorRef* tensor() const;

    // Each throws `bad_request`, saying what it got instead.
    const Scalar& to_number() const;
    /// A whole float will do.
    Index to_index() const;
    /// One integer or a tuple of them.
    std::vector<Index> to_indices() const;
    const std::string& to_text() const;
    const Tuple& to_tuple() const;
    const Tuple& to_tuple(std::size_t size) const;
    const Map& to_map() const;
    Expr to_tensor() const;

    /// For messages: "null", "the number 3", "a tuple of 2".
    std::string describe() const;

private:
    /// Counts what is shared as often as it appears, which bounds the work of any walk.
    struct Extent {
        std::size_t weight = 1;
        std::size_t depth = 0;
        bool is_literal = true;

        void include(const State& part);
    };
    template <class T>
    struct Holder;
    template <class T>
    using Shared = std::shared_ptr<const Holder<T>>;

    template <class T>
    void share(T contents, const Extent& extent, std::size_t bytes);
    Extent extent() const;

    std::variant<std::monostate, Scalar, DType, Shared<std::string>, Shared<Tuple>, Shared<Map>,
                 Shared<Closure>, Shared<Service>, std::shared_ptr<TensorRef>>
        value_;
};

/// An op definition, with the ids that it captured.
struct Closure {
    Verb verb = Verb::post;
    /// What a GET calls its key, or a PUT its key and value.
    std::vector<std::string> names;
    /// A tuple of [id, expression].
    State entries;
    Map captured;
};

template <class T>
struct State::Holder {
    T contents;
    Extent extent;
    Reservation memory;
};

/// The arguments of one call.
struct Invocation {
    Verb verb = Verb::get;
    State key{};
    /// The value of a PUT, or the map of a POST's parameters.
    State body{};
};

/// Compares numbers by value, and tuples and maps part by part. NaN equals itself.
bool same_state(const State& a, const State& b);

/// Settles every tensor in `state`.
void settle(const State& state);

/// JSON, with NaN and the infinities allowed. Throws `bad_request`, naming `what`, or `too_large`.
State parse_state(std::string_view text, std::string_view what);

/// Plans the tensors in `state`, as they are now, and spells it as TinyChain's host does.
Reply encode_state(const State& state);

}  // namespace eindb::tinychain

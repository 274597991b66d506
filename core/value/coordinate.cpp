#include "core/value/coordinate.h"

#include <algorithm>
#include <variant>

#include "core/base/error.h"
#include "core/ops/elementwise.h"
#include "core/ops/gather.h"
#include "core/ops/reduce.h"
#include "core/ops/view.h"
#include "core/value/value.h"

namespace eindb {

class LazyCoordinate {
public:
    struct Stored {
        CoordinateSource source;
        std::string name;
        Index length = 0;
        bool operator==(const Stored&) const = default;
    };
    struct Lost {
        std::string reason;
        bool operator==(const Lost&) const = default;
    };
    struct Sliced {
        IndexMap map;
        Index length = 0;
        bool operator==(const Sliced&) const = default;
    };
    struct Taken {
        Expr key;
        bool operator==(const Taken& other) const { return key.is(other.key); }
    };
    struct Joined {
        bool operator==(const Joined&) const = default;
    };
    struct Common {
        bool operator==(const Common&) const = default;
    };
    using Step = std::variant<Stored, Lost, Sliced, Taken, Joined, Common>;

    template <class T>
    const T* as() const {
        return std::get_if<T>(&step);
    }

    Step step;
    std::vector<CoordinatePtr> inputs;
    /// Its own and those of its inputs, counting what is shared as often as it appears.
    std::size_t steps = 1;
};

namespace {

/// Bounds what a loop can pile up, and the depth of every walk.
constexpr std::size_t max_coordinate_steps = 256;

CoordinatePtr make_coordinate(LazyCoordinate::Step step, std::vector<CoordinatePtr> inputs = {}) {
    std::size_t steps = 1;
    for (const CoordinatePtr& input : inputs) {
        if (input == nullptr || input->as<LazyCoordinate::Lost>() != nullptr) return input;
        steps += input->steps;
    }
    if (steps > max_coordinate_steps) {
        return lost_coordinate(
            fmt::format("the axis was cut and joined more than {} times", max_coordinate_steps));
    }
    return std::make_shared<const LazyCoordinate>(
        LazyCoordinate{std::move(step), std::move(inputs), steps});
}

bool is_same_recipe(const CoordinatePtr& a, const CoordinatePtr& b) {
    return a == b ||
           (a->step == b->step && std::ranges::equal(a->inputs, b->inputs, is_same_recipe));
}

/// Whether `whole` is `part`, or has been lined up with it already.
bool accounts_for(const CoordinatePtr& whole, const CoordinatePtr& part) {
    if (is_same_recipe(whole, part)) return true;
    return whole->as<LazyCoordinate::Common>() != nullptr &&
           (accounts_for(whole->inputs[0], part) || accounts_for(whole->inputs[1], part));
}

[[noreturn]] void fail_lost(std::string_view reason) {
    fail(ErrorCode::index_error, "it was lost when {}", reason);
}

std::optional<Expr> stored_values(const LazyCoordinate::Stored& stored) {
    const std::optional<Expr> values = (*stored.source)();
    if (!values) return std::nullopt;
    if (values->shape() != Shape{stored.length}) {
        fail(ErrorCode::index_error, "'{}' is {}, but the stored axis has {} elements", stored.name,
             to_string(values->type()), stored.length);
    }
    return with_layout(*values, Layout::dense);
}

std::optional<Expr> common_values(const std::optional<Expr>& a, const std::optional<Expr>& b) {
    if (!a || !b) return a ? a : b;
    const auto agree = [&] {
        const Expr is_same =
            op::logical_or(op::eq(*a, *b), op::logical_and(op::ne(*a, *a), op::ne(*b, *b)));
        return Value(reduction::all(is_same, all_axes(is_same.rank()))).to_bool();
    };
    if (a->shape() != b->shape() || !try_promote(a->dtype(), b->dtype()) || !agree()) {
        fail_lost("tensors whose coordinates differ were combined");
    }
    return a;
}

}  // namespace

CoordinatePtr stored_coordinate(CoordinateSource source, std::string name, Index length) {
    return make_coordinate(LazyCoordinate::Stored{std::move(source), std::move(name), length});
}

CoordinatePtr lost_coordinate(std::string reason) {
    return make_coordinate(LazyCoordinate::Lost{std::move(reason)});
}

CoordinatePtr sliced_coordinate(const CoordinatePtr& whole, Index length, const IndexMap& map) {
    if (whole == nullptr || map == IndexMap::identity({length})) return whole;
    if (const auto* earlier = whole->as<LazyCoordinate::Sliced>())
        return sliced_coordinate(whole->inputs[0], earlier->length, earlier->map.then(map));
    return make_coordinate(LazyCoordinate::Sliced{map, length}, {whole});
}

CoordinatePtr taken_coordinate(const CoordinatePtr& whole, const Expr& key) {
    return make_coordinate(LazyCoordinate::Taken{key}, {whole});
}

CoordinatePtr joined_coordinate(const std::vector<CoordinatePtr>& parts) {
    return make_coordinate(LazyCoordinate::Joined{}, parts);
}

CoordinatePtr common_coordinate(const CoordinatePtr& a, const CoordinatePtr& b) {
    if (a == nullptr || b == nullptr) return a != nullptr ? a : b;
    if (accounts_for(a, b)) return a;
    return accounts_for(b, a) ? b : make_coordinate(LazyCoordinate::Common{}, {a, b});
}

std::optional<Expr> coordinate_values(const CoordinatePtr& coordinate) {
    if (coordinate == nullptr) return std::nullopt;
    if (const auto* stored = coordinate->as<LazyCoordinate::Stored>())
        return stored_values(*stored);
    if (const auto* lost = coordinate->as<LazyCoordinate::Lost>()) fail_lost(lost->reason);
    const std::vector<CoordinatePtr>& inputs = coordinate->inputs;
    if (coordinate->as<LazyCoordinate::Common>() != nullptr) {
        return common_values(coordinate_values(inputs[0]), coordinate_values(inputs[1]));
    }
    std::vector<Expr> parts;
    for (const CoordinatePtr& input : inputs) {
        const std::optional<Expr> part = coordinate_values(input);
        if (!part) return std::nullopt;
        parts.push_back(*part);
    }
    if (const auto* sliced = coordinate->as<LazyCoordinate::Sliced>())
        return view(parts[0], sliced->map);
    if (const auto* taken = coordinate->as<LazyCoordinate::Taken>())
        return gather(parts[0], {taken->key});
    return concatenate(parts, 0);
}

}  // namespace eindb

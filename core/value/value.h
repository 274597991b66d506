#pragma once

#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/index_map.h"
#include "core/graph/expr.h"

namespace eindb {

class Object;
class Value;
struct Labels;

using ObjectPtr = std::shared_ptr<const Object>;
using LabelsPtr = std::shared_ptr<const Labels>;

/// How much a value holds, counting what is shared as often as it appears. Bounding it bounds the
/// time and the stack that any walk over the value takes.
struct Bulk {
    std::size_t bytes = 0;
    std::uint32_t depth = 0;
    /// Whether it is a tensor or may hold one.
    bool has_tensors = false;

    /// Adds one item of a container. Throws `too_large` past 64 levels or 4 GiB.
    void include(const Value& item);
};

/// Python's list or tuple, made by `Value::list`. Values never alias: copies share the items, and
/// a change first copies them unless it has them to itself.
struct List {
    std::shared_ptr<const std::vector<Value>> items;
    Bulk bulk;
    bool is_tuple = false;
    /// Of a named tuple, one for each item; otherwise null.
    std::shared_ptr<const std::vector<std::string>> fields{};

    void insert(std::size_t position, Value item);
    Value erase(std::size_t position);
    /// Returns the item that was there.
    Value exchange(std::size_t position, Value item);
};

/// Python's dict, in insertion order, made by `Value::dict` and shared as a list is. A key is a
/// string or an integer, which `members` spells as JSON would.
struct Dict {
    struct Keys;

    std::shared_ptr<const std::vector<std::pair<std::string, Value>>> members;
    std::shared_ptr<const Keys> keys;
    Bulk bulk;

    Value key(std::size_t position) const;
    /// Null if absent.
    const Value* find(const Value& key) const;
    /// Adds or replaces a member, and returns what it held: None if it is new.
    Value exchange(const Value& key, Value item);
};

/// A Python integer beyond 64 bits, as in `2**64 - 1` or `x / 10**20`. Operations see it as a
/// float, and no reply holds one.
struct WideInteger {
    __int128 value = 0;
};

/// What a program's expression gives, and what operations take and return. A `Scalar` is a Python
/// number: bool, int64 (uint64 from 2^63 up), float64 or complex128.
class Value {
public:
    using Variant = std::variant<std::monostate, Scalar, std::string, DType, Expr, List, Dict,
                                 Slice, Ellipsis, WideInteger, ObjectPtr>;

    /// Python's None.
    Value() = default;
    template <class T>
        requires(!std::is_same_v<T, Value> && std::is_constructible_v<Variant, T>)
    Value(T value) : variant_(std::move(value)) {}

    static Value list(std::vector<Value> items);
    static Value tuple(std::vector<Value> items);
    /// A tuple whose items are also attributes: `named_tuple({{"Q", q}, {"R", r}})`.
    static Value named_tuple(std::vector<std::pair<std::string, Value>> members);
    static Value dict(std::vector<std::pair<std::string, Value>> members);
    /// A tuple of integers.
    static Value of_shape(const Shape& shape);

    const Variant& variant() const { return variant_; }
    bool is_none() const { return variant_.index() == 0; }
    /// Null unless the value is a `T`.
    template <class T>
    const T* get() const {
        return std::get_if<T>(&variant_);
    }
    template <class T>
    T* get_mutable() {
        return std::get_if<T>(&variant_);
    }

    /// A tensor's axis names, coordinates and attrs; null if it has none. They belong to the value
    /// and not to the graph, so whatever is computed from the tensor starts without them.
    const LabelsPtr& labels() const { return labels_; }
    void set_labels(LabelsPtr labels) { labels_ = std::move(labels); }

    Bulk bulk() const;

    /// For messages: "None", "an integer", "a list", "float32[2, 3]".
    std::string describe() const;

    // Each conversion throws `type_error`, saying what it got. Those that give plain numbers also
    // take a tensor, and compute it.

    /// A number gives a weak expression; a string and nested lists give a tensor, as NumPy's
    /// `array` does.
    Expr to_tensor() const;
    /// NumPy's `array(value, dtype)`: never weak, and a Python integer must fit the dtype.
    Expr to_tensor(DType dtype) const;
    /// A list of tensors, or the rows of one.
    std::vector<Expr> to_tensors() const;
    /// Python's truth value.
    bool to_bool() const;
    Index to_index() const;
    double to_double() const;
    Scalar to_scalar() const;
    /// One integer or a list of them.
    std::vector<Index> to_indices() const;
    /// The same, checked by `validate_shape`.
    Shape to_shape() const;
    /// A dtype or its name.
    DType to_dtype() const;
    const std::string& to_text() const;
    const std::vector<Value>& to_list() const;

private:
    Variant variant_;
    LabelsPtr labels_;
};

inline bool is_python_number(const Value& value) {
    return value.get<Scalar>() != nullptr || value.get<WideInteger>() != nullptr;
}

/// An element of a numeric dtype as the Python number of its kind.
Scalar python_number(const Scalar& element);

/// An element of any dtype as Python has it: a number, a string, or for a time a tensor of rank 0.
Value element_value(const Scalar& element);

/// The Python string for a tensor of strings of rank 0, which it computes; any other value as it
/// is.
Value with_python_text(Value value);

}  // namespace eindb

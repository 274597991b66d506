#include "protocol/language/python/builtins.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/base/job.h"
#include "core/ops/generate/random.h"
#include "protocol/language/python/generator.h"
#include "protocol/language/python/items.h"
#include "protocol/language/python/methods.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/operators.h"
#include "protocol/language/python/sequence.h"
#include "protocol/language/python/symbols.h"
#include "protocol/language/python/text.h"
#include "protocol/language/python/types.h"

namespace eindb::language {
namespace {

std::vector<Value> items_of(const Call& call) {
    return Sequence(call["items"]).items(Context::of(call));
}

Value builtin_zip(const Call& call) {
    const Context& context = Context::of(call);
    std::vector<Sequence> sequences;
    std::size_t bytes = 0;
    for (const Value& source : call["sequences"].to_list()) {
        sequences.emplace_back(source);
        bytes += source.bulk().bytes;
    }
    Index length = sequences.empty() ? 0 : sequences[0].size();
    for (const Sequence& sequence : sequences) {
        if (sequence.size() != length && call["strict"].to_bool()) {
            fail(ErrorCode::shape_mismatch, "the lengths {} and {} differ", length,
                 sequence.size());
        }
        length = std::min(length, sequence.size());
    }
    const auto rows = static_cast<std::size_t>(length);
    const std::size_t item_bytes =
        call["sequences"].bulk().has_tensors ? node_bytes : sizeof(Value);
    context.check_length(rows);
    context.check_memory(bytes);
    context.check_memory(saturating_product(rows, item_bytes * (sequences.size() + 1)));

    std::vector<Value> tuples;
    for (Index position = 0; position < length; ++position) {
        std::vector<Value> row;
        row.reserve(sequences.size());
        for (const Sequence& sequence : sequences) row.push_back(sequence.at(position));
        tuples.push_back(Value::tuple(std::move(row)));
    }
    return Value::list(std::move(tuples));
}

Value builtin_enumerate(const Call& call) {
    std::vector<Value> items = items_of(call);
    Integer number = call["start"].to_index();
    for (Value& item : items) item = Value::tuple({integer_value(number++), std::move(item)});
    return Value::list(std::move(items));
}

Value builtin_reversed(const Call& call) {
    std::vector<Value> items = items_of(call);
    std::reverse(items.begin(), items.end());
    return Value::list(std::move(items));
}

Value builtin_dict(const Call& call) {
    Value dict = Value::dict({});
    update_dict(dict, call["items"], Context::of(call));
    return dict;
}

Value extreme_item(const Call& call, bool greatest) {
    const Context& context = Context::of(call);
    const std::vector<Value>& given = call["items"].to_list();
    const std::vector<Value> items = given.size() == 1 ? Sequence(given[0]).items(context) : given;
    if (items.empty()) {
        if (call["default"].is_none()) fail(ErrorCode::bad_request, "there are no items");
        return call["default"];
    }
    const std::vector<Value> keys = sort_keys(items, call);
    const auto less = [&](const Value& a, const Value& b) { return is_less(a, b, context); };
    const auto found = greatest ? std::max_element(keys.begin(), keys.end(), less)
                                : std::min_element(keys.begin(), keys.end(), less);
    return items[static_cast<std::size_t>(found - keys.begin())];
}

Value builtin_map(const Call& call) {
    const Arguments sequences{call["sequences"].to_list()};
    const Value rows = builtins().at("zip")(sequences, call.environment());
    std::vector<Value> results;
    for (const Value& row : rows.to_list()) {
        results.push_back(call.environment().call_back(call["function"], row.to_list()));
    }
    return Value::list(std::move(results));
}

Value builtin_filter(const Call& call) {
    std::vector<Value> items = items_of(call);
    const Value& function = call["function"];
    std::erase_if(items, [&](const Value& item) {
        return !(function.is_none() ? item : call.environment().call_back(function, {item}))
                    .to_bool();
    });
    return Value::list(std::move(items));
}

Value builtin_slice(const Call& call) {
    const std::vector<Value>& bounds = call["bounds"].to_list();
    if (bounds.size() > 3) fail(ErrorCode::type_error, "it takes at most three bounds");
    if (bounds.size() == 1) return slice_value({}, bounds[0], {});
    return slice_value(bounds[0], bounds[1], bounds.size() == 3 ? bounds[2] : Value());
}

Value builtin_generator(const Call& call) {
    if (object_as<Generator>(call["seed"]) != nullptr) return call["seed"];
    const std::uint64_t seed =
        call["seed"].is_none() ? call.environment().next_seed() : seed_from(call["seed"]);
    return ObjectPtr(std::make_shared<Generator>(seed));
}

Value builtin_callable(const Call& call) { return Scalar::boolean(is_callable(call["x"])); }

Value builtin_sum(const Call& call) {
    const Context& context = Context::of(call);
    Value total = call["start"];
    for (const Value& item : items_of(call)) {
        check_job();
        total = apply_operator(Operator::add, total, item, context);
    }
    return total;
}

/// Whether some item has the truth value `wanted`.
bool has_truth(const Call& call, bool wanted) {
    const std::vector<Value> items = items_of(call);
    return std::any_of(items.begin(), items.end(),
                       [&](const Value& item) { return item.to_bool() == wanted; });
}

Value builtin_abs(const Call& call) {
    const Value& x = call["x"];
    if (const auto integer = as_integer(x)) {
        return number_unary(*integer < 0 ? Operator::negate : Operator::plus, x);
    }
    return Scalar::floating(std::hypot(x.to_scalar().real(), x.to_scalar().imag()));
}

Value builtin_round(const Call& call) {
    if (call["ndigits"].is_none()) return round_number(call["number"], std::nullopt);
    return round_number(call["number"], call["ndigits"].to_index());
}

Value binary_builtin(const Call& call, Operator op) {
    return apply_operator(op, call[0], call[1], Context::of(call));
}

Value plain_number(const Value& value) {
    return is_python_number(value) ? value : python_number(value.to_scalar());
}

/// Reads a sign and then `parse`s the rest, between blanks.
template <class Parser>
Value number_from_text(const std::string& text, std::string_view kind, const Parser& parse) {
    std::string_view rest = stripped(text);
    const bool negative = rest.starts_with('-');
    if (negative || rest.starts_with('+')) rest.remove_prefix(1);
    const std::optional<Value> magnitude = parse(rest);
    if (!magnitude) fail(ErrorCode::type_error, "'{:.40}' is not {}", text, kind);
    return negative ? number_unary(Operator::negate, *magnitude) : *magnitude;
}

Value builtin_int(const Call& call) {
    const Value x = with_python_text(call["x"]);
    const auto* text = x.get<std::string>();
    if (text == nullptr) return truncate_number(plain_number(x));
    const Index base = call["base"].to_index();
    if (base < 2 || base > 36) fail(ErrorCode::bad_request, "the base {} is not 2 to 36", base);
    return number_from_text(*text, "an integer", [&](std::string_view digits) {
        return parse_integer(digits, static_cast<int>(base));
    });
}

Value builtin_float(const Call& call) {
    const Value x = with_python_text(call["x"]);
    const auto* text = x.get<std::string>();
    if (text == nullptr) return Scalar::floating(x.to_double());
    return number_from_text(*text, "a number", [](std::string_view digits) -> std::optional<Value> {
        const std::optional<double> real = parse_float(digits);
        if (!real) return std::nullopt;
        return Scalar::floating(*real);
    });
}

Value builtin_complex(const Call& call) {
    const Scalar real = call["real"].to_scalar();
    const Scalar imag = call["imag"].to_scalar();
    // Adding the zero of a real number would lose the sign of -0.0, which picks a branch.
    const double imaginary = is_complex(real.dtype()) ? real.imag() + imag.real() : imag.real();
    return Scalar::complex(real.real() - imag.imag(), imaginary);
}

Operation builtin(std::string name, std::string signature, Value (*run)(const Call&)) {
    return {.name = std::move(name), .signature = std::move(signature), .run = run};
}

Family builtin_family() {
    using C = const Call&;
    return {
        "Python",
        {
            builtin("range", "*bounds",
                    [](C call) {
                        const Sequence range = Sequence::range({call["bounds"].to_list()});
                        return Value::list(range.items(Context::of(call)));
                    }),
            builtin("zip", "*sequences, strict=False", builtin_zip),
            builtin("enumerate", "items, start=0", builtin_enumerate),
            builtin("reversed", "items", builtin_reversed),
            builtin("sorted", "items, *, key=None, reverse=False",
                    [](C call) { return Value::list(sorted_items(items_of(call), call)); }),
            builtin("map", "function, *sequences", builtin_map),
            builtin("filter", "function, items", builtin_filter),
            builtin("slice", "*bounds", builtin_slice),
            builtin("callable", "x", builtin_callable),
            builtin("isinstance", "x, type",
                    [](C call) -> Value { return Scalar::boolean(is_instance(call[0], call[1])); }),
            builtin("_is_subdtype", "dtype, type",
                    [](C call) -> Value {
                        return Scalar::boolean(is_subdtype(call[0].to_dtype(), call[1]));
                    }),
            builtin("_generator", "seed", builtin_generator),
            builtin("_log_gammas", "k, shape",
                    [](C call) -> Value {
                        return random_log_gamma(call["shape"].to_indices(), call.tensor("k"),
                                                call.environment().next_seed());
                    }),
            builtin("_poissons", "mean, shape",
                    [](C call) -> Value {
                        return random_poisson(call["shape"].to_indices(), call.tensor("mean"),
                                              call.environment().next_seed());
                    }),
            builtin("_rare_successes", "n, p, shape",
                    [](C call) -> Value {
                        return random_binomial(call["shape"].to_indices(), call.tensor("n"),
                                               call.tensor("p"), call.environment().next_seed());
                    }),
            builtin("_as_dtype", "dtype", [](C call) -> Value { return call[0].to_dtype(); }),
            builtin("_named_tuple", "**members",
                    [](C call) { return Value::named_tuple(*call[0].get<Dict>()->members); }),
            builtin("list", "items=[]", [](C call) { return Value::list(items_of(call)); }),
            builtin("tuple", "items=[]", [](C call) { return Value::tuple(items_of(call)); }),
            builtin("dict", "items=[]", builtin_dict),
            builtin("min", "*items, key=None, default=None",
                    [](C call) { return extreme_item(call, false); }),
            builtin("max", "*items, key=None, default=None",
                    [](C call) { return extreme_item(call, true); }),
            builtin("sum", "items, start=0", builtin_sum),
            builtin("any", "items",
                    [](C call) -> Value { return Scalar::boolean(has_truth(call, true)); }),
            builtin("all", "items",
                    [](C call) -> Value { return Scalar::boolean(!has_truth(call, false)); }),
            builtin("abs", "x", builtin_abs),
            builtin("round", "number, ndigits=None", builtin_round),
            builtin("pow", "base, exp",
                    [](C call) { return binary_builtin(call, Operator::power); }),
            builtin("divmod", "a, b",
                    [](C call) {
                        return Value::tuple({binary_builtin(call, Operator::floor_divide),
                                             binary_builtin(call, Operator::modulo)});
                    }),
            builtin("bool", "x=False",
                    [](C call) -> Value { return Scalar::boolean(call["x"].to_bool()); }),
            builtin("int", "x=0, base=10", builtin_int),
            builtin("float", "x=0", builtin_float),
            builtin("complex", "real=0, imag=0", builtin_complex),
            builtin("str", "x=''",
                    [](C call) -> Value { return plain_text(call["x"], Context::of(call)); }),
            builtin("repr", "x",
                    [](C call) -> Value { return quoted_text(call["x"], Context::of(call)); }),
        },
    };
}

/// Whether Python's meaning of a reduction's name is the one that makes sense for these arguments.
bool reduces_as_python(std::string_view name, const std::vector<Value>& arguments) {
    const Value& first = arguments[0];
    const bool is_extreme = name == "min" || name == "max";
    if (const auto* x = first.get<Expr>()) {
        return is_extreme && x->rank() == 0 && arguments.size() > 1;
    }
    if (is_python_number(first)) return is_extreme && arguments.size() > 1;
    const auto* list = first.get<List>();
    if (list == nullptr || (arguments.size() > 1 && arguments[1].get<List>() != nullptr)) {
        return true;
    }
    const List* row = list->items->empty() ? nullptr : list->items->front().get<List>();
    const bool is_matrix = row != nullptr && !row->is_tuple;
    return !is_matrix && (arguments.size() == 1 || name == "sum");
}

}  // namespace

const Registry& builtins() {
    static const Registry instance({builtin_family(), math_family()});
    return instance;
}

bool means_builtin(std::string_view name, const Arguments& arguments) {
    const std::vector<Value>& given = arguments.positional;
    for (const auto& [keyword, value] : arguments.keywords) {
        if (keyword == "key") return true;
        if (keyword != "default" && keyword != "start" && keyword != "ndigits") return false;
    }
    if (given.empty()) return false;
    if (name == "min" || name == "max" || name == "sum" || name == "any" || name == "all") {
        return reduces_as_python(name, given);
    }
    if (name != "slice") return std::ranges::all_of(given, is_python_number);
    return std::ranges::none_of(given, [](const Value& one) {
        return one.get<List>() != nullptr ||
               (one.get<Expr>() != nullptr && one.get<Expr>()->rank() > 0);
    });
}

std::optional<Value> find_constant(std::string_view name) {
    if (name == "pi") return Scalar::floating(std::numbers::pi);
    if (name == "e") return Scalar::floating(std::numbers::e);
    if (name == "euler_gamma") return Scalar::floating(std::numbers::egamma);
    if (name == "inf") return Scalar::floating(std::numeric_limits<double>::infinity());
    if (name == "nan") return Scalar::floating(std::numeric_limits<double>::quiet_NaN());
    if (name == "newaxis") return Value();
    if (name == "Ellipsis") return Ellipsis{};
    if (name == "bool_") return DType::boolean;
    if (name == "int" || name == "intp" || name == "int_") return DType::int64;
    if (name == "float" || name == "double") return DType::float64;
    if (name == "complex" || name == "cdouble") return DType::complex128;
    if (name == "uintp") return DType::uint64;
    if (name == "intc") return DType::int32;
    if (name == "half") return DType::float16;
    if (name == "single") return DType::float32;
    if (name == "csingle") return DType::complex64;
    if (const std::optional<DType> dtype = find_dtype(name)) return *dtype;
    return find_type(name);
}

std::vector<std::string> constant_names() {
    std::vector<std::string> names{"pi",    "e",    "inf",        "nan",         "newaxis", "True",
                                   "False", "None", "datetime64", "timedelta64", "string"};
    for (const DType dtype : all_dtypes) names.emplace_back(to_string(dtype));
    return names;
}

}  // namespace eindb::language

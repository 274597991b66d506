#include "tests/queries/runner/expectation.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "core/plan/plan.h"
#include "core/tensor/traverse.h"

namespace eindb::test {
namespace {

using Json = nlohmann::ordered_json;

/// JSON in which NaN and the infinities may be bare; they come back as strings.
Json parse_values(std::string_view text) {
    std::string quoted;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '"') in_string = !in_string;
        std::size_t length = text[i] == '\\' ? 2 : 1;
        std::string_view quote;
        for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
            if (in_string || !text.substr(i).starts_with(word)) continue;
            length = word.size();
            quote = "\"";
        }
        quoted.append(quote).append(text.substr(i, length)).append(quote);
        i += length - 1;
    }
    return Json::parse(quoted);
}

Json real_json(double real) {
    if (std::isnan(real)) return "NaN";
    if (std::isinf(real)) return real > 0 ? "Infinity" : "-Infinity";
    return real;
}

Json scalar_json(const Scalar& scalar) {
    const DType dtype = scalar.dtype();
    if (dtype == DType::boolean) return scalar.to_bool();
    if (is_signed(dtype)) return scalar.to_int64();
    if (is_unsigned(dtype)) return scalar.to_uint64();
    if (is_float(dtype)) return real_json(scalar.real());
    return Json::array({real_json(scalar.real()), real_json(scalar.imag())});
}

Json array_json(const Array& array, Coordinate& at) {
    if (at.size() == array.rank()) return scalar_json(array.at(at));
    Json items = Json::array();
    const Index extent = array.shape()[at.size()];
    for (at.push_back(0); at.back() < extent; ++at.back()) items.push_back(array_json(array, at));
    at.pop_back();
    return items;
}

void check_entries(const SparseTensor& tensor) {
    const auto cursor = tensor.scan(whole(tensor.shape()));
    std::optional<Coordinate> previous;
    while (const std::optional<Entries> entries = cursor->next()) {
        for (Index i = 0; i < entries->count(); ++i) {
            Coordinate at(tensor.rank());
            for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] = entries->axis(axis)[i];
            ensure(!previous || *previous < at, "sparse entries come in coordinate order");
            ensure(entries->values.at({i}).to_bool(), "no sparse entry is zero");
            previous = std::move(at);
        }
    }
}

Json reply_json(const Value& value) {
    if (const auto* number = value.get<Scalar>()) return scalar_json(*number);
    if (const auto* text = value.get<std::string>()) return *text;
    if (const auto* x = value.get<Expr>()) {
        const TensorPtr tensor = plan(*x);
        ensure(tensor->type() == x->type(), "a planned tensor has the type of its expression");
        if (tensor->is_sparse()) check_entries(*sparse_view(tensor));
        Coordinate at;
        return array_json(read_all(*dense_view(tensor)), at);
    }
    Json result;
    if (const auto* list = value.get<List>()) {
        result = Json::array();
        for (const Value& item : *list->items) result.push_back(reply_json(item));
    } else if (const auto* dict = value.get<Dict>()) {
        result = Json::object();
        for (const auto& [key, member] : *dict->members) result[key] = reply_json(member);
    }
    return result;
}

struct Comparison {
    /// Expected floats are first rounded to this.
    DType precision = DType::float64;
    double tolerance = 0;
    /// Whether 2 and 2.0 differ, as they do where no dtype is stated.
    bool tells_kinds = false;

    bool matches(const Json& actual, const Json& expected) const {
        if (actual.is_number() && expected.is_number()) return numbers_match(actual, expected);
        if (!actual.is_structured()) return actual == expected;
        if (actual.type() != expected.type() || actual.size() != expected.size()) return false;
        for (auto a = actual.begin(), e = expected.begin(); a != actual.end(); ++a, ++e) {
            if ((actual.is_object() && a.key() != e.key()) || !matches(*a, *e)) return false;
        }
        return true;
    }

    bool numbers_match(const Json& actual, const Json& expected) const {
        if (tells_kinds && actual.is_number_float() != expected.is_number_float()) return false;
        if (!actual.is_number_float()) return actual.dump() == expected.dump();
        const double got = actual.get<double>();
        const double wanted = Scalar::floating(expected.get<double>()).cast(precision).real();
        if (tolerance == 0 && wanted == 0 && std::signbit(wanted) && !std::signbit(got))
            return false;
        return std::abs(got - wanted) <= tolerance * std::max(1.0, std::abs(wanted));
    }
};

double tolerance_of(DType precision) {
    if (precision == DType::float64) return 1e-9;
    return precision == DType::float32 ? 1e-5 : 1e-2;
}

/// The type as the expectation would spell it: with its shape only if that has one.
std::string spelled_type(const Value& reply, std::string_view expected) {
    if (reply.get<Expr>() == nullptr && reply.get<Scalar>() == nullptr) return reply.describe();
    const std::string type = to_string(reply.to_tensor().type());
    return expected.ends_with(']') ? type : type.substr(0, type.find('['));
}

std::size_t end_of_type(std::string_view text) {
    const std::size_t end = text.find_first_of(" [", text.starts_with("sparse ") ? 7 : 0);
    ensure(end != std::string_view::npos, "an expectation has a type and values");
    return text[end] == '[' ? text.find(']', end) + 1 : end;
}

}  // namespace

std::optional<std::string> check_reply(const Step& expectation, const Value& reply) {
    const Json actual = reply_json(reply);
    const std::string_view text = expectation.text;
    if (expectation.word == "fails") return "no error, but " + actual.dump();

    const std::string_view wanted_type = text.substr(0, end_of_type(text));
    const bool is_json = wanted_type == "json";
    const std::string type = is_json ? "json" : spelled_type(reply, wanted_type);
    if (type == wanted_type) {
        Comparison comparison{.tells_kinds = is_json};
        if (!is_json) comparison.precision = real_dtype(reply.to_tensor().dtype());
        if (expectation.word == "near") comparison.tolerance = tolerance_of(comparison.precision);
        if (comparison.matches(actual, parse_values(text.substr(wanted_type.size())))) return {};
    }
    return type + " " + actual.dump();
}

std::optional<std::string> check_error(const Step& expectation, const Error& error) {
    const Position position = error.position().value_or(Position{0, 0});
    const std::string place = fmt::format(" at {}:{}", position.line, position.column);
    const std::string_view text = expectation.text;
    const std::size_t open = std::min(text.find('"'), text.size());
    const std::size_t close = std::min(text.rfind('"'), text.size());
    const std::string_view words = open < close ? text.substr(open + 1, close - open - 1) : "";
    const std::string_view rest = text.substr(std::min(close + 1, text.size()));

    const bool matches = expectation.word == "fails" && error.position() &&
                         text.substr(0, text.find(' ')) == to_string(error.code()) &&
                         std::string_view(error.what()).find(words) != std::string_view::npos &&
                         (rest.empty() || rest == place);
    if (matches) return std::nullopt;
    return fmt::format("{} \"{}\"{}", to_string(error.code()), error.what(), place);
}

}  // namespace eindb::test

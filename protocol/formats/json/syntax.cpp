#include "protocol/formats/json/syntax.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "core/base/job.h"
#include "core/base/time.h"

namespace eindb::json {
namespace {

constexpr int max_nesting = 100;

struct Word {
    std::string_view text;
    double value;
    bool is_boolean = false;
};

/// The word at `text` that stands for a number, if any.
const Word* find_word(const char* text, const char* end) {
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    constexpr double inf = std::numeric_limits<double>::infinity();
    static constexpr std::array<Word, 9> words{{{"true", 1, true},
                                                {"false", 0, true},
                                                {"null", nan},
                                                {"NaN", nan},
                                                {"Infinity", inf},
                                                {"-Infinity", -inf},
                                                {"\"NaN\"", nan},
                                                {"\"Infinity\"", inf},
                                                {"\"-Infinity\"", -inf}}};
    for (const Word& word : words) {
        if (std::string_view(text, end).starts_with(word.text)) return &word;
    }
    return nullptr;
}

const char* skip_digits(const char* text, const char* end) {
    while (text != end && is_digit(*text)) ++text;
    return text;
}

/// The end of a number's whole part, or null where JSON is stricter than C: "01", ".5", "1.", "+1".
const char* whole_part(const char* text, const char* end) {
    if (text != end && *text == '-') ++text;
    const char* stop = skip_digits(text, end);
    if (stop == text || (*text == '0' && stop - text > 1)) return nullptr;
    if (stop != end && *stop == '.' && (stop + 1 == end || !is_digit(stop[1]))) return nullptr;
    return stop;
}

const char* skip_number(const char* text, const char* end) {
    const char* stop = whole_part(text, end);
    if (stop == nullptr) {
        const Word* word = find_word(text, end);
        if (word == nullptr) unexpected(text, end, "a value");
        return text + word->text.size();
    }
    if (stop != end && *stop == '.') stop = skip_digits(stop + 1, end);
    if (stop == end || (*stop != 'e' && *stop != 'E')) return stop;
    ++stop;
    if (stop != end && (*stop == '+' || *stop == '-')) ++stop;
    if (stop == end || !is_digit(*stop)) unexpected(stop, end, "an exponent");
    return skip_digits(stop, end);
}

const char* skip_string(const char* text, const char* end) {
    if (text == end || *text != '"') unexpected(text, end, "a name in double quotes");
    for (++text; text != end; ++text) {
        if (*text == '"') return text + 1;
        if (*text == '\\' && text + 1 != end) ++text;
    }
    unexpected(end, end, "the end of a string");
}

/// Walks the array or object at `text`. `item` gets each one's start, and returns its end.
template <class Item>
const char* walk_items(const char* text, const char* end, const Item& item) {
    const char closer = *text == '[' ? ']' : '}';
    text = skip_space(text + 1, end);
    if (text != end && *text == closer) return text + 1;
    while (true) {
        text = skip_space(item(text), end);
        if (text != end && *text == closer) return text + 1;
        text = expect(',', text, end);
    }
}

const char* skip_value(const char* text, const char* end, int depth) {
    if (text != end && *text == '"') return skip_string(text, end);
    if (text == end || (*text != '[' && *text != '{')) return skip_number(text, end);
    if (depth == max_nesting) {
        misread(text, ErrorCode::too_large, "the JSON is nested more than {} deep", max_nesting);
    }
    const bool is_object = *text == '{';
    return walk_items(text, end, [&](const char* item) {
        return skip_value(is_object ? expect(':', skip_string(item, end), end) : item, end,
                          depth + 1);
    });
}

[[noreturn]] void refuse_string(const char* quote, const char* end) {
    const std::string_view text(quote + 1, std::find(quote + 1, end, '"'));
    const std::optional<Datetime> time = try_parse_datetime(text);
    const bool is_date = time && time->unit != TimeUnit::year && !text.empty();
    misread(quote, ErrorCode::bad_request,
            "expected a number in the JSON, but found the string {}; a tensor of {}", excerpt(text),
            is_date ? "dates needs dtype=datetime64, and one of text dtype=string"
                    : "text needs dtype=string, and one of dates dtype=datetime64");
}

}  // namespace

void unexpected(const char* text, const char* end, std::string_view expected) {
    if (text == end) {
        misread(text, ErrorCode::bad_request, "the JSON is cut short; expected {}", expected);
    }
    const char* stop = std::find_if(
        text + 1, end, [](char c) { return is_line_end(c) || c == ',' || c == ']' || c == '}'; });
    misread(text, ErrorCode::bad_request, "expected {} in the JSON, but found {}", expected,
            excerpt({text, stop}));
}

const char* parse_number(const char* text, const char* end, ValueBuffer& values) {
    if (whole_part(text, end) != nullptr) [[likely]]
        return values.parse(text, end);
    const Word* word = find_word(text, end);
    if (word == nullptr && text != end && *text == '"') refuse_string(text, end);
    if (word == nullptr) unexpected(text, end, "a number");
    if (word->is_boolean) {
        values.add(word->value != 0);
    } else {
        values.add(word->value, {text, word->text.size()});
    }
    return text + word->text.size();
}

std::string_view any_value(const char* text, const char* end) {
    return {text, skip_value(text, end, 0)};
}

std::optional<std::string_view> whole_document(std::string_view text) {
    try {
        const std::string_view value =
            any_value(skip_space(text.data(), end_of(text)), end_of(text));
        if (skip_space(end_of(value), end_of(text)) != end_of(text)) return std::nullopt;
        return value;
    } catch (const Misread&) {
        return std::nullopt;
    }
}

std::string_view whole_object(std::string_view body) {
    if (body.starts_with("\xEF\xBB\xBF")) body.remove_prefix(3);
    const char* const end = end_of(body);
    const char* const start = skip_space(body.data(), end);
    if (start == end || *start != '{') unexpected(start, end, "a JSON object");
    const std::string_view object = any_value(start, end);
    const char* const rest = skip_space(end_of(object), end);
    if (rest != end) unexpected(rest, end, "nothing after the object");
    return object;
}

std::string string_value(std::string_view value, std::string_view what) {
    const auto parsed =
        value.starts_with('"') ? nlohmann::json::parse(value, nullptr, false) : nlohmann::json();
    if (!parsed.is_string()) {
        misread(value.data(), ErrorCode::bad_request, "{} must be a valid JSON string, but is {}",
                what, excerpt(value));
    }
    return parsed.get<std::string>();
}

Shape shape_value(std::string_view value, std::string_view what) {
    const auto refuse = [&] {
        misread(value.data(), ErrorCode::bad_request,
                "{} must be an array of at most {} whole numbers, none negative, but is {}", what,
                max_rank, excerpt(value));
    };
    if (!value.starts_with('[')) refuse();
    Shape shape;
    for_each_item(value, [&](std::string_view item) {
        const auto [stop, error] = std::from_chars(item.data(), end_of(item), shape.emplace_back());
        const std::string_view rest(stop, end_of(item));
        if (error != std::errc() || (!rest.empty() && rest != ".0")) refuse();
        if (shape.back() < 0 || shape.size() > max_rank) refuse();
    });
    return shape;
}

void for_each_item(std::string_view array, const std::function<void(std::string_view)>& visit) {
    walk_items(array.data(), end_of(array), [&](const char* item) {
        check_job();
        const std::string_view value = any_value(item, end_of(array));
        visit(value);
        return end_of(value);
    });
}

void for_each_member(std::string_view object,
                     const std::function<void(const std::string& name, std::string_view)>& visit) {
    const char* end = end_of(object);
    walk_items(object.data(), end, [&](const char* member) {
        check_job();
        const std::string_view name(member, skip_string(member, end));
        const std::string_view value = any_value(expect(':', end_of(name), end), end);
        visit(string_value(name, "a name"), value);
        return end_of(value);
    });
}

}  // namespace eindb::json

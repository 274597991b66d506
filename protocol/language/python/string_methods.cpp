// The methods that names and messages call for. Only ASCII letters have a case.

#include <algorithm>
#include <cctype>
#include <cstring>

#include "protocol/language/python/methods.h"
#include "protocol/language/python/sequence.h"

namespace eindb::language {
namespace {

constexpr std::string_view blanks = " \t\n\r\f\v";

const std::string& separator_of(const Value& value) {
    if (value.to_text().empty()) fail(ErrorCode::bad_request, "the text to look for is empty");
    return value.to_text();
}

Value string_join(Value& object, const Call& call) {
    const Sequence parts(call["items"]);
    std::string text;
    for (Index i = 0; i < parts.size(); ++i) {
        if (i > 0) text += object.to_text();
        text += with_python_text(parts.at(i)).to_text();
        Context::of(call).check_string(text.size());
    }
    return text;
}

Value string_split(Value& object, const Call& call) {
    const bool on_blanks = call["sep"].is_none();
    std::string_view rest = object.to_text();
    std::vector<Value> parts;
    for (Index splits = call["maxsplit"].to_index();; splits -= splits > 0 ? 1 : 0) {
        if (on_blanks) rest.remove_prefix(std::min(rest.find_first_not_of(blanks), rest.size()));
        if (on_blanks && rest.empty()) break;
        const std::size_t end = splits == 0 ? std::string_view::npos
                                : on_blanks ? rest.find_first_of(blanks)
                                            : find_text(rest, separator_of(call["sep"]));
        parts.emplace_back(std::string(rest.substr(0, end)));
        if (end == std::string_view::npos) break;
        rest.remove_prefix(end + (on_blanks ? 1 : call["sep"].to_text().size()));
    }
    return Value::list(std::move(parts));
}

Value string_replace(Value& object, const Call& call) {
    const std::string& old = separator_of(call["old"]);
    std::string_view rest = object.to_text();
    std::string text;
    for (std::size_t at = find_text(rest, old); at != std::string_view::npos;
         at = find_text(rest, old)) {
        text.append(rest.substr(0, at)).append(call["new"].to_text());
        rest.remove_prefix(at + old.size());
        Context::of(call).check_string(text.size());
    }
    return text.append(rest);
}

Value with_case(const Value& object, bool upper) {
    std::string text = object.to_text();
    for (char& c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (byte < 0x80) c = static_cast<char>(upper ? std::toupper(byte) : std::tolower(byte));
    }
    return text;
}

/// The argument is a string or a tuple of them.
Value has_affix(const Value& object, const Value& affixes, bool at_start) {
    const auto matches = [&](const Value& affix) {
        const std::string& text = object.to_text();
        return at_start ? text.starts_with(affix.to_text()) : text.ends_with(affix.to_text());
    };
    const auto* list = affixes.get<List>();
    if (list == nullptr) return Scalar::boolean(matches(affixes));
    return Scalar::boolean(std::any_of(list->items->begin(), list->items->end(), matches));
}

Value string_removeprefix(Value& object, const Call& call) {
    const std::string& text = object.to_text();
    const std::string& prefix = call["prefix"].to_text();
    return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

Value string_removesuffix(Value& object, const Call& call) {
    const std::string& text = object.to_text();
    const std::string& suffix = call["suffix"].to_text();
    return text.substr(0, text.size() - (text.ends_with(suffix) ? suffix.size() : 0));
}

}  // namespace

std::string_view stripped(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::size_t find_text(std::string_view text, std::string_view part) {
    const void* found = memmem(text.data(), text.size(), part.data(), part.size());
    return found != nullptr ? static_cast<const char*>(found) - text.data()
                            : std::string_view::npos;
}

std::vector<Method> string_methods() {
    using C = const Call&;
    return {
        {"str.join", Signature("items"), string_join},
        {"str.split", Signature("sep=None, maxsplit=-1"), string_split},
        {"str.replace", Signature("old, new"), string_replace},
        {"str.strip", Signature(""),
         [](Value& text, C /*call*/) -> Value { return std::string(stripped(text.to_text())); }},
        {"str.upper", Signature(""), [](Value& text, C /*call*/) { return with_case(text, true); }},
        {"str.lower", Signature(""),
         [](Value& text, C /*call*/) { return with_case(text, false); }},
        {"str.startswith", Signature("prefix"),
         [](Value& text, C call) { return has_affix(text, call["prefix"], true); }},
        {"str.endswith", Signature("suffix"),
         [](Value& text, C call) { return has_affix(text, call["suffix"], false); }},
        {"str.removeprefix", Signature("prefix"), string_removeprefix},
        {"str.removesuffix", Signature("suffix"), string_removesuffix},
    };
}

}  // namespace eindb::language

#include <algorithm>
#include <cstdlib>

#include "core/base/job.h"
#include "core/base/parse_number.h"
#include "protocol/formats/json/syntax.h"
#include "protocol/tinychain/state/state.h"

namespace eindb::tinychain {
namespace {

constexpr int max_json_nesting = 200;

/// A number's spelling sets its type.
Scalar number_spelled(std::string_view word) {
    if (const auto value = parse_number<std::int64_t>(word)) return Scalar::integer(*value);
    if (const auto value = parse_number<std::uint64_t>(word))
        return Scalar::unsigned_integer(*value);
    if (const auto value = parse_number<double>(word)) return Scalar::floating(*value);
    // Out of range, which strtod rounds to zero or infinity.
    return Scalar::floating(std::strtod(std::string(word).c_str(), nullptr));
}

class StateParser {
public:
    explicit StateParser(std::string_view text) : next_(text.data()), end_(end_of(text)) {}

    State document() {
        State state = value(0);
        next_ = json::skip_space(next_, end_);
        if (next_ != end_) json::unexpected(next_, end_, "the end");
        return state;
    }

private:
    State value(int depth) {
        if (depth > max_json_nesting) {
            fail(ErrorCode::too_large, "JSON may be nested at most {} deep", max_json_nesting);
        }
        if (take('[')) return array(depth);
        if (take('{')) return object(depth);
        const std::string_view word = take_word();
        if (word.starts_with('"')) return json::string_value(word, "a string");
        if (word == "null") return {};
        if (word == "true" || word == "false") return Scalar::boolean(word == "true");
        return number_spelled(word);
    }

    State array(int depth) {
        check_job();
        Tuple items;
        if (take(']')) return items;
        do {
            items.push_back(value(depth + 1));
        } while (take(','));
        next_ = json::expect(']', next_, end_);
        return items;
    }

    State object(int depth) {
        Map members;
        if (take('}')) return members;
        do {
            next_ = json::skip_space(next_, end_);
            if (next_ == end_ || *next_ != '"') json::unexpected(next_, end_, "a name");
            std::string name = json::string_value(take_word(), "a name");
            next_ = json::expect(':', next_, end_);
            members.insert_or_assign(std::move(name), value(depth + 1));
        } while (take(','));
        next_ = json::expect('}', next_, end_);
        return members;
    }

    bool take(char symbol) {
        next_ = json::skip_space(next_, end_);
        if (next_ == end_ || *next_ != symbol) return false;
        ++next_;
        return true;
    }

    std::string_view take_word() {
        const std::string_view word = json::any_value(next_, end_);
        next_ = end_of(word);
        return word;
    }

    const char* next_;
    const char* end_;
};

/// Throws `too_large` now for a text whose states could never fit in memory.
void check_parsed_size(std::string_view text, std::string_view what) {
    std::size_t bytes = 0;
    for (const char symbol : text) {
        if (symbol == ',') bytes += 2 * sizeof(State);
        if (symbol == '[' || symbol == '{' || symbol == ':') bytes += 200;
    }
    const Reservation trial = Reservation::require(bytes, what);
}

}  // namespace

State parse_state(std::string_view text, std::string_view what) {
    check_parsed_size(text, what);
    try {
        return StateParser(text).document();
    } catch (const Misread& fault) {
        fail(ErrorCode::bad_request, "{} is not JSON at byte {}: {}", what,
             fault.at() - text.data(), fault.what());
    }
}

}  // namespace eindb::tinychain

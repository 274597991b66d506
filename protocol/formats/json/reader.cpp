#include "protocol/formats/json/reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/base/job.h"
#include "protocol/formats/io/sinks.h"
#include "protocol/formats/io/spool.h"
#include "protocol/formats/json/arrays.h"
#include "protocol/formats/json/syntax.h"

namespace eindb {
namespace json {
namespace {

/// The longest member of a tensor's object that is read whole.
constexpr std::size_t longest_member = 1U << 20U;

/// Skips space, and shows the next character; 0 at the end.
char next_symbol(TextScanner& text) {
    for (std::string_view some = text.peek(1); !some.empty(); some = text.peek(1)) {
        if (!is_space(some[0])) return some[0];
        some = text.peek(256);
        text.skip_to(skip_space(some.data(), end_of(some)));
    }
    return 0;
}

void skip_symbol(TextScanner& text, char symbol) {
    next_symbol(text);
    const std::string_view some = text.peek(256);
    text.skip_to(expect(symbol, some.data(), end_of(some)));
    next_symbol(text);
}

/// Finds where an array, an object or a string ends, going by its brackets and quotes alone.
class ValueExtent {
public:
    static bool can_follow(char first) { return first == '[' || first == '{' || first == '"'; }

    explicit ValueExtent(char first)
        : opener_(first == '{' ? '{' : '['), closer_(first == '{' ? '}' : ']') {}

    /// How much of the next text belongs to the value.
    std::size_t follow(std::string_view some) {
        return in_string_ || some.find('"') != std::string_view::npos ? follow_strings(some)
                                                                      : follow_numbers(some);
    }
    bool is_closed() const { return depth_ == 0 && !in_string_; }
    std::string awaited() const { return fmt::format("'{}'", in_string_ ? '"' : closer_); }

private:
    std::size_t follow_numbers(std::string_view some) {
        std::size_t at = 0;
        do {
            const std::size_t closer = std::min(some.find(closer_, at), some.size());
            const std::string_view before = some.substr(0, closer);
            for (auto i = before.find(opener_, at); i != std::string_view::npos;
                 i = before.find(opener_, i + 1)) {
                ++depth_;
            }
            if (closer < some.size()) --depth_;
            at = std::min(closer + 1, some.size());
        } while (!is_closed() && at != some.size());
        return at;
    }

    std::size_t follow_strings(std::string_view some) {
        std::size_t at = 0;
        do {
            const char c = some[at++];
            if (std::exchange(is_escaped_, false)) continue;
            if (c == '"') in_string_ = !in_string_;
            is_escaped_ = in_string_ && c == '\\';
            if (!in_string_) depth_ += c == opener_ ? 1 : c == closer_ ? -1 : 0;
        } while (!is_closed() && at != some.size());
        return at;
    }

    char opener_;
    char closer_;
    Index depth_ = 0;
    bool in_string_ = false;
    bool is_escaped_ = false;
};

/// Consumes the array, object or string that comes next, and hands its text on in pieces.
void pass_value(TextScanner& text, const std::function<void(std::string_view)>& use) {
    ValueExtent extent(next_symbol(text));
    do {
        check_job();
        std::string_view some = text.peek(256U << 10U);
        if (some.empty()) unexpected(nullptr, nullptr, extent.awaited());
        some = some.substr(0, extent.follow(some));
        use(some);
        text.skip_to(end_of(some));
    } while (!extent.is_closed());
}

/// Whether the value that starts `some`, which is `longest_member` bytes or all that is left, goes
/// on beyond it.
bool is_long_value(std::string_view some) {
    if (some.size() < longest_member || !ValueExtent::can_follow(some[0])) return false;
    ValueExtent extent(some[0]);
    extent.follow(some);
    return !extent.is_closed();
}

std::string_view peek_value(TextScanner& text, std::string_view what) {
    const std::string_view some = text.peek(longest_member);
    if (is_long_value(some)) {
        misread(some.data(), ErrorCode::too_large, "{} is longer than {} bytes", what,
                longest_member);
    }
    return any_value(some.data(), end_of(some));
}

void skip_unknown_value(TextScanner& text) {
    const std::string_view some = text.peek(longest_member);
    if (is_long_value(some)) return pass_value(text, [](std::string_view) {});
    text.skip_to(end_of(any_value(some.data(), end_of(some))));
}

/// Whether data starts as `[[[0, 1], 2`, which no dense array does.
bool starts_with_entry(std::string_view data) {
    std::string head(data);
    std::erase_if(head, is_space);
    const std::size_t close = head.find_first_not_of("0123456789,", 3);
    return head.starts_with("[[[") && close != std::string::npos && close + 2 < head.size() &&
           head.compare(close, 2, "],") == 0 && head[close + 2] != '[';
}

/// Reads `{"layout", "dtype", "shape", "data"}`. Data that comes before any of the others is put
/// aside as text, so that each number is still rounded only once.
class ObjectReader {
public:
    ObjectReader(TextScanner& text, const DecodeOptions& options, Stager& stager)
        : text_(text), options_(options), stager_(stager) {}

    Upload read() {
        skip_symbol(text_, '{');
        for (bool first = true; next_symbol(text_) != '}'; first = false) {
            if (!first) skip_symbol(text_, ',');
            read_member();
        }
        skip_symbol(text_, '}');
        if (upload_) return *upload_;
        if (!spool_) {
            fail(ErrorCode::bad_request, "a JSON tensor is an array, or an object with \"data\"");
        }
        if (!layout_) {
            const bool is_sparse =
                reread([](TextScanner& data) { return starts_with_entry(data.peek(4096)); });
            layout_ = is_sparse ? Layout::sparse : Layout::dense;
        }
        if (!dtype_) dtype_ = wanted_dtype(options_);
        if (!dtype_ && layout_ == Layout::sparse) {
            dtype_ =
                reread([&](TextScanner& data) { return infer_sparse_dtype(data, sparse_shape()); });
        }
        return reread([&](TextScanner& data) { return read_data(data); });
    }

private:
    void read_member() {
        const std::string_view quoted = peek_value(text_, "a member's name");
        const std::string name = string_value(quoted, "a member's name");
        if (name == "halted") {
            misread(quoted.data(), ErrorCode::bad_request,
                    "this tensor is \"halted\", so its data is incomplete; fetch it again with "
                    "nonfinite=string or as npy");
        }
        const std::string lower = lower_case(name);
        const bool is_known =
            lower == "layout" || lower == "dtype" || lower == "shape" || lower == "data";
        if (is_known && !seen_.insert(lower).second) {
            misread(quoted.data(), ErrorCode::bad_request, "\"{}\" is given twice", lower);
        }
        text_.skip_to(end_of(quoted));
        skip_symbol(text_, ':');
        if (!is_known) return skip_unknown_value(text_);
        if (lower == "data") return take_data();

        const std::string what = '"' + lower + '"';
        const std::string_view value = peek_value(text_, what);
        if (lower == "layout") layout_ = parse_layout(string_value(value, what));
        if (lower == "dtype") dtype_ = dtype_to_parse(parse_dtype(string_value(value, what)));
        if (lower == "shape") shape_ = shape_value(value, what);
        text_.skip_to(end_of(value));
    }

    /// Integers need no rounding to the stated dtype, so only the range of `dtype=` counts.
    DType dtype_to_parse(DType stated) const {
        const std::optional<DType>& asked = options_.dtype;
        return asked && is_integer(stated) && is_numeric(*asked) && !is_complex(*asked) ? *asked
                                                                                        : stated;
    }

    void take_data() {
        if (layout_ && dtype_ && shape_) return read_data_now();
        data_start_ = text_.position();
        spool_.emplace();
        if (text_.peek(1) == "[") {
            return pass_value(text_, [&](std::string_view some) { spool_->write(some); });
        }
        const std::string_view value = peek_value(text_, "\"data\" that is not an array");
        spool_->write(value);
        text_.skip_to(end_of(value));
    }

    void read_data_now() {
        try {
            upload_ = read_data(text_);
        } catch (const Error& error) {
            // Halted data is short, and the member that follows it is the better explanation.
            const bool has_position = dynamic_cast<const Misread*>(&error) != nullptr;
            if (has_position || error.code() != ErrorCode::shape_mismatch) throw;
            if (next_symbol(text_) == ',') {
                skip_symbol(text_, ',');
                read_member();
            }
            throw;
        }
    }

    Upload read_data(TextScanner& data) const {
        if (layout_ == Layout::sparse) {
            check_layout({*dtype_, sparse_shape(), Layout::sparse});
            return read_sparse(data, *dtype_, sparse_shape(), options_, stager_);
        }
        return {read_dense(data, dtype_, shape_, options_, stager_)};
    }

    Shape sparse_shape() const {
        const std::optional<Shape> shape = shape_ ? shape_ : implied_shape(options_);
        if (!shape) fail(ErrorCode::bad_request, "a sparse JSON tensor needs a \"shape\"");
        return *shape;
    }

    template <class Read>
    std::invoke_result_t<Read, TextScanner&> reread(const Read& read) {
        spool_->seek(0);
        Input input(*spool_);
        TextScanner data(input, data_start_);
        return data.run([&] { return read(data); });
    }

    TextScanner& text_;
    const DecodeOptions& options_;
    Stager& stager_;
    std::set<std::string> seen_;
    std::optional<Layout> layout_;
    std::optional<DType> dtype_;
    std::optional<Shape> shape_;
    std::optional<Upload> upload_;
    std::optional<Spool> spool_;
    Position data_start_;
};

Upload read_document(TextScanner& text, const DecodeOptions& options, Stager& stager) {
    const auto dtype = wanted_dtype(options);
    // Only the shape tells a pair of reals from one complex number.
    const auto shape = dtype && is_complex(*dtype) ? options.shape : std::nullopt;
    Upload upload = next_symbol(text) == '{'
                        ? ObjectReader(text, options, stager).read()
                        : Upload{read_dense(text, dtype, shape, options, stager)};
    next_symbol(text);
    if (const std::string_view rest = text.peek(256); !rest.empty()) {
        unexpected(rest.data(), end_of(rest), "nothing more");
    }
    return upload;
}

}  // namespace
}  // namespace json

bool is_json(std::string_view head) {
    const char* end = end_of(head);
    const char* start = json::skip_space(head.data(), end);
    if (start == end || *start == '[' || *start == '{') return true;
    // A comment or a Markdown fence is refused best by the JSON reader.
    const std::string_view text(start, end);
    if (text.starts_with("//") || text.starts_with("/*") || text.starts_with("```json"))
        return true;
    if (json::whole_document(text)) return true;
    // One word alone can only be a number.
    const char* stop = std::find_if(start, end, [](char c) {
        return json::is_space(c) || c == ',' || c == ';' || c == '|' || c == '\0';
    });
    return json::skip_space(stop, end) == end;
}

Upload read_json(Input& input, const DecodeOptions& options, Stager& stager) {
    TextScanner text(input);
    return text.run([&] { return json::read_document(text, options, stager); });
}

}  // namespace eindb

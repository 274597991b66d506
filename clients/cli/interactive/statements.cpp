#include "clients/cli/interactive/statements.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

#include "clients/cli/terminal/text.h"

namespace eindb::cli {

namespace {

struct ShellToken {
    enum class Kind : std::uint8_t { word, string, symbol };

    Kind kind;
    /// A view into the program.
    std::string_view text;
    /// How many brackets are open around it. A bracket is outside itself.
    int depth;
};

using ShellTokens = std::span<const ShellToken>;

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
    return std::find(choices.begin(), choices.end(), text) != choices.end();
}

/// A logical line, which brackets and backslashes may spread over several.
struct Line {
    std::size_t indent = 0;
    std::vector<ShellToken> tokens;

    bool opens_block() const { return is_one_of(tokens[0].text, {"if", "for", "while"}); }
    bool continues_block() const {
        return indent > 0 || is_one_of(tokens[0].text, {"elif", "else"});
    }
};

class ShellLexer {
public:
    explicit ShellLexer(std::string_view program) : rest_(program) {
        while (!rest_.empty()) scan_line();
    }

    const std::vector<Line>& lines() const { return lines_; }
    bool left_open() const { return depth_ > 0 || string_left_open_; }

private:
    std::string_view take(std::size_t count) {
        const std::string_view taken = rest_.substr(0, count);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void scan_line() {
        Line line{.indent = take(rest_.find_first_not_of(" \t")).size()};
        while (!rest_.empty() && (rest_[0] != '\n' || depth_ > 0)) {
            if (rest_[0] == '#') {
                take(rest_.find('\n'));
            } else if (rest_.starts_with("\\\n")) {
                take(2);
            } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
                take(1);
            } else {
                line.tokens.push_back(scan_token());
            }
        }
        take(1);
        if (!line.tokens.empty()) lines_.push_back(std::move(line));
    }

    ShellToken scan_token() {
        const char first = rest_[0];
        if (first == '"' || first == '\'') return {ShellToken::Kind::string, scan_string(), depth_};
        if (is_name_character(first)) {
            const auto end = std::find_if_not(rest_.begin(), rest_.end(), is_name_character);
            return {ShellToken::Kind::word, take(end - rest_.begin()), depth_};
        }
        if (first == '(' || first == '[' || first == '{') {
            return {ShellToken::Kind::symbol, take(1), depth_++};
        }
        if (first == ')' || first == ']' || first == '}') depth_ = std::max(0, depth_ - 1);
        return {ShellToken::Kind::symbol, take(symbol_length()), depth_};
    }

    std::size_t symbol_length() const {
        if (std::string_view("+-*/%@&|^<>=!").find(rest_[0]) == std::string_view::npos) return 1;
        const std::size_t length = is_one_of(rest_.substr(0, 2), {"**", "//", "<<", ">>"}) ? 2 : 1;
        return rest_.substr(length).starts_with('=') ? length + 1 : length;
    }

    std::string_view scan_string() {
        const bool is_long = rest_.starts_with("'''") || rest_.starts_with(R"(""")");
        const std::string_view quote = rest_.substr(0, is_long ? 3 : 1);
        for (std::size_t i = quote.size(); i < rest_.size(); i += rest_[i] == '\\' ? 2 : 1) {
            if (rest_.substr(i).starts_with(quote)) return take(i + quote.size());
            if (rest_[i] == '\n' && !is_long) return take(i);
        }
        string_left_open_ = is_long;
        return take(rest_.size());
    }

    std::string_view rest_;
    std::vector<Line> lines_;
    int depth_ = 0;
    bool string_left_open_ = false;
};

/// The position of the first `symbol` outside brackets, or the size.
std::size_t find_outside(ShellTokens tokens, std::string_view symbol) {
    const auto is_it = [&](const ShellToken& token) {
        return token.depth == 0 && token.text == symbol;
    };
    return std::find_if(tokens.begin(), tokens.end(), is_it) - tokens.begin();
}

std::vector<ShellTokens> split_outside(ShellTokens tokens, std::string_view separator) {
    std::vector<ShellTokens> parts;
    while (!tokens.empty()) {
        const std::size_t end = find_outside(tokens, separator);
        if (end > 0) parts.push_back(tokens.first(end));
        tokens = tokens.subspan(std::min(end + 1, tokens.size()));
    }
    return parts;
}

bool is_update_operator(const ShellToken& token) {
    return token.kind == ShellToken::Kind::symbol && token.depth == 0 &&
           token.text.ends_with('=') && !is_one_of(token.text, {"=", "==", "!=", "<=", ">="});
}

/// Follows one top-level statement through its lines.
class Analysis {
public:
    explicit Analysis(const Names& locals) : locals_(locals) {}

    void add_line(const Line& line) {
        std::erase_if(bound_, [&](const auto& binding) { return binding.second > line.indent; });
        ShellTokens tokens = line.tokens;
        std::size_t indent = line.indent;
        if (line.opens_block() || is_one_of(tokens[0].text, {"elif", "else"})) {
            const std::size_t colon = find_outside(tokens, ":");
            add_header(tokens.first(colon), ++indent);
            tokens = tokens.subspan(std::min(colon + 1, tokens.size()));
        }
        for (const ShellTokens simple : split_outside(tokens, ";")) add_simple(simple, indent);
    }

    /// Returns whether it is an expression.
    bool add_simple(ShellTokens tokens, std::size_t indent) {
        const auto update = std::find_if(tokens.begin(), tokens.end(), is_update_operator);
        if (update != tokens.end()) {
            add_uses(tokens);
            for (const ShellToken& token : ShellTokens(tokens.begin(), update)) {
                if (token.kind != ShellToken::Kind::word) continue;
                add_update(token.text);
                break;
            }
            return false;
        }
        const std::vector<ShellTokens> sides = split_outside(tokens, "=");
        if (sides.empty()) return false;
        add_uses(sides.back());
        for (std::size_t i = 0; i + 1 < sides.size(); ++i) add_targets(sides[i], indent);
        return sides.size() == 1 &&
               !is_one_of(tokens[0].text, {"assert", "pass", "break", "continue"});
    }

    ShellStatement finish(const ShellToken& first, const ShellToken& last) && {
        statement_.text.assign(first.text.begin(), last.text.end());
        for (const auto& [name, indent] : bound_) {
            if (indent == 0) statement_.binds.insert(name);
        }
        return std::move(statement_);
    }

private:
    void add_header(ShellTokens tokens, std::size_t indent) {
        const std::size_t in = tokens[0].text == "for" ? find_outside(tokens, "in") : 0;
        add_uses(tokens.subspan(in));
        if (in > 0) add_targets(tokens.subspan(1, in - 1), indent);
    }

    void add_uses(ShellTokens tokens) {
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            const ShellToken& token = tokens[i];
            if (token.kind == ShellToken::Kind::word) {
                const bool is_called = i + 1 < tokens.size() && tokens[i + 1].text == "(";
                const auto local = is_called ? changed_by_method(tokens.first(i + 1)) : "";
                if (local.empty()) {
                    add_use(token.text, is_called);
                } else {
                    statement_.changes.emplace(local);
                }
            } else if (token.kind == ShellToken::Kind::string && i > 0 &&
                       tokens[i - 1].kind == ShellToken::Kind::word) {
                add_template(token.text);
            }
        }
    }

    /// The local list or dict that a callee such as `rows[0].append` changes, or nothing.
    std::string_view changed_by_method(ShellTokens callee) const {
        const ShellToken& method = callee.back();
        if (callee.size() < 3 || callee[callee.size() - 2].text != "." ||
            !is_one_of(method.text, {"append", "extend", "insert", "pop", "remove", "reverse",
                                     "sort", "update"})) {
            return {};
        }
        const auto root =
            std::find_if(callee.rbegin() + 1, callee.rend(), [&](const ShellToken& token) {
                return token.depth == method.depth && !is_one_of(token.text, {".", "[", "]"});
            });
        return root != callee.rend() && is_local(root->text) ? root->text : std::string_view();
    }

    /// Any word in an f-string could be part of an expression.
    void add_template(std::string_view text) {
        for (auto end = text.begin(); end != text.end();) {
            const auto start = std::find_if(end, text.end(), is_name_character);
            end = std::find_if_not(start, text.end(), is_name_character);
            add_use({start, end}, trim({end, text.end()}).starts_with('('));
        }
    }

    void add_use(std::string_view name, bool is_called) {
        statement_.reads.emplace(name);
        if (is_called && is_one_of(name, {"save", "append", "rename", "drop"})) {
            statement_.may_write = true;
        }
    }

    /// In `a, (b, c[i]) = ...`, a and b are bound, c is updated, and i is only used.
    void add_targets(ShellTokens tokens, std::size_t indent) {
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            if (tokens[i].kind != ShellToken::Kind::word) continue;
            const ShellTokens target = tokens.subspan(i);
            const auto end =
                std::find_if(target.begin(), target.end(), [&](const ShellToken& token) {
                    return token.depth < target[0].depth ||
                           (token.depth == target[0].depth && token.text == ",");
                });
            const std::size_t length = end - target.begin();
            if (length == 1) {
                statement_.changes.emplace(target[0].text);
                bound_.emplace_back(target[0].text, indent);
            } else {
                add_uses(target.first(length));
                add_update(target[0].text);
            }
            i += length;
        }
    }

    void add_update(std::string_view name) {
        if (is_local(name)) {
            statement_.changes.emplace(name);
        } else {
            statement_.may_write = true;
        }
    }

    bool is_local(std::string_view name) const {
        const auto is_it = [&](const auto& binding) { return binding.first == name; };
        return locals_.contains(std::string(name)) ||
               std::any_of(bound_.begin(), bound_.end(), is_it);
    }

    const Names& locals_;
    ShellStatement statement_;
    /// The names that are certain to be bound here, each with the indent of its block.
    std::vector<std::pair<std::string, std::size_t>> bound_;
};

ShellStatement analyse_block(std::span<const Line> lines, const Names& locals) {
    Analysis analysis(locals);
    for (const Line& line : lines) analysis.add_line(line);
    return std::move(analysis).finish(lines.front().tokens.front(), lines.back().tokens.back());
}

ShellStatement analyse_simple(ShellTokens tokens, const Names& locals) {
    Analysis analysis(locals);
    const bool is_expression = analysis.add_simple(tokens, 0);
    ShellStatement statement = std::move(analysis).finish(tokens.front(), tokens.back());
    statement.is_expression = is_expression;
    return statement;
}

}  // namespace

std::vector<ShellStatement> split_statements(std::string_view program, Names locals) {
    const ShellLexer scanner(program);
    const std::vector<Line>& lines = scanner.lines();
    std::vector<ShellStatement> statements;
    for (auto line = lines.begin(); line != lines.end();) {
        if (line->opens_block()) {
            const auto end = std::find_if(line + 1, lines.end(),
                                          [](const Line& next) { return !next.continues_block(); });
            statements.push_back(analyse_block({line, end}, locals));
            line = end;
            continue;
        }
        for (const ShellTokens simple : split_outside(line->tokens, ";")) {
            statements.push_back(analyse_simple(simple, locals));
            locals.insert(statements.back().binds.begin(), statements.back().binds.end());
        }
        ++line;
    }
    return statements;
}

bool is_unfinished(std::string_view text) {
    const ShellLexer scanner(text);
    if (scanner.left_open() || text.ends_with('\\')) return true;
    const std::vector<Line>& lines = scanner.lines();
    if (lines.empty() || trim(split(text, '\n').back()).empty()) return false;
    return lines.back().opens_block() || (lines.size() > 1 && lines.back().continues_block());
}

bool is_name_character(char character) {
    const auto byte = static_cast<unsigned char>(character);
    return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

}  // namespace eindb::cli

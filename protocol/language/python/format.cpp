// Python's format specifications: [[fill]align][sign][#][0][width][grouping][.precision][type].

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "core/base/utf8.h"
#include "protocol/language/python/numbers.h"
#include "protocol/language/python/text.h"

namespace eindb::language {
namespace {

class FormatSpecification {
public:
    FormatSpecification(std::string_view text, const Context& context) : text_(text), rest_(text) {
        constexpr std::string_view alignments = "<>^=";
        const std::size_t fill_bytes = first_character(rest_).bytes;
        if (fill_bytes < rest_.size() && alignments.find(rest_[fill_bytes]) != alignments.npos) {
            fill_ = rest_.substr(0, fill_bytes);
            rest_.remove_prefix(fill_bytes);
        }
        align_ = take_one_of(alignments);
        sign_ = take_one_of("+- ");
        alternate_ = take_one_of("#") != '\0';
        zero_padded_ = take_one_of("0") != '\0';
        width_ = take_count().value_or(0);
        grouping_ = take_one_of(",_");
        if (take_one_of(".") != '\0') {
            precision_ = take_count();
            if (!precision_) refuse("anything");
        }
        type_ = take_one_of("bdoxXeEfFgG%s");
        if (!rest_.empty()) refuse("anything");
        if (fill_.empty()) fill_ = zero_padded_ ? "0" : " ";
        context.check_string(std::max(width_, precision_.value_or(0)));
    }

    std::string apply_to_text(std::string_view text) const {
        if ((type_ != '\0' && type_ != 's') || sign_ != '\0' || grouping_ != '\0' ||
            align_ == '=') {
            refuse("text");
        }
        std::string body;
        std::size_t characters = 0;
        for (const char byte : text) {
            if (starts_character(byte) && characters++ == precision_) break;
            body += byte;
        }
        return padded("", body, align_ != '\0' ? align_ : '<');
    }

    /// For what is printed as text, though cutting it short would misstate it.
    void refuse_precision(std::string_view what) const {
        if (precision_) refuse(what);
    }

    std::string apply_to_integer(Integer integer) const {
        if (std::string_view("eEfFgG%").find(type_) != std::string_view::npos) {
            return apply_to_float(static_cast<double>(integer));
        }
        if (type_ == 's' || precision_) refuse("an integer");
        const int base = type_ == 'b'                   ? 2
                         : type_ == 'o'                 ? 8
                         : type_ == 'x' || type_ == 'X' ? 16
                                                        : 10;
        const std::string prefix = alternate_ && base != 10 ? std::string{'0', type_} : "";
        return laid_out(integer < 0, prefix, digits_of(integer, base), "", base == 10 ? 3 : 4);
    }

    std::string apply_to_float(double real) const {
        const std::string body = float_body(std::abs(real));
        const std::size_t whole = std::min(body.find_first_not_of("0123456789"), body.size());
        return laid_out(std::signbit(real) && !std::isnan(real), "", body.substr(0, whole),
                        body.substr(whole), 3);
    }

private:
    char take_one_of(std::string_view choices) {
        if (rest_.empty() || choices.find(rest_[0]) == std::string_view::npos) return '\0';
        return std::exchange(rest_, rest_.substr(1))[0];
    }

    std::optional<std::size_t> take_count() {
        int count = 0;
        if (rest_.starts_with('-')) return std::nullopt;
        const auto read = std::from_chars(rest_.begin(), rest_.end(), count);
        if (read.ec != std::errc{}) return std::nullopt;
        rest_ = {read.ptr, rest_.end()};
        return count;
    }

    [[noreturn]] void refuse(std::string_view what) const {
        fail(ErrorCode::type_error, "'{:.40}' is not a format for {}", text_, what);
    }

    std::string float_body(double magnitude) const {
        if (alternate_) refuse("a float");
        const std::size_t digits = precision_.value_or(6);
        switch (std::tolower(type_)) {
            case 'f': return fmt::format("{:.{}f}", magnitude, digits);
            case 'e': return fmt::format("{:.{}e}", magnitude, digits);
            case 'g': return fmt::format("{:.{}g}", magnitude, std::max<std::size_t>(digits, 1));
            case '%': return fmt::format("{:.{}f}%", magnitude * 100, digits);
            case '\0': break;
            default: refuse("a float");
        }
        if (!precision_ || !std::isfinite(magnitude)) return to_string(Scalar::floating(magnitude));
        // As "g", but what has no exponent has a fraction, which counts as a digit.
        const std::size_t significant = std::max<std::size_t>(digits, 1);
        std::string text = fmt::format("{:.{}g}", magnitude, significant);
        if (text.find_first_of(".e") != std::string::npos) return text;
        if (text.size() < significant) return text + ".0";
        text = fmt::format("{:.{}e}", magnitude, significant - 1);
        const std::size_t exponent = text.find('e');
        const std::size_t last = text.find_last_not_of(".0", exponent - 1);
        return text.substr(0, last == std::string::npos ? 1 : last + 1) + text.substr(exponent);
    }

    std::string laid_out(bool negative, const std::string& prefix, const std::string& digits,
                         const std::string& tail, std::size_t group) const {
        std::string lead = negative ? "-" : sign_ == '+' ? "+" : sign_ == ' ' ? " " : "";
        lead += prefix;
        const char align = align_ != '\0' ? align_ : zero_padded_ ? '=' : '>';
        // Padding zeros are grouped like any other digits.
        const bool pads_digits = align == '=' && fill_ == "0" && !digits.empty();
        std::string body;
        for (std::size_t i = 0;
             i < digits.size() || (pads_digits && lead.size() + body.size() + tail.size() < width_);
             ++i) {
            if (grouping_ != '\0' && i > 0 && i % group == 0) body += grouping_;
            body += i < digits.size() ? digits[digits.size() - 1 - i] : '0';
        }
        std::reverse(body.begin(), body.end());
        body += tail;
        if (std::isupper(type_) != 0) {
            for (char& c : body) c = static_cast<char>(std::toupper(c));
        }
        return padded(lead, body, align);
    }

    std::string padded(const std::string& lead, const std::string& body, char align) const {
        const std::size_t spare = width_ - std::min(width_, lead.size() + character_count(body));
        const auto padding = [&](std::size_t count) {
            std::string text;
            while (count-- > 0) text += fill_;
            return text;
        };
        if (align == '=') return lead + padding(spare) + body;
        const std::size_t before = align == '>' ? spare : align == '^' ? spare / 2 : 0;
        return padding(before) + lead + body + padding(spare - before);
    }

    std::string_view text_;
    std::string_view rest_;
    std::string_view fill_;
    char align_ = '\0';
    char sign_ = '\0';
    char grouping_ = '\0';
    char type_ = '\0';
    bool alternate_ = false;
    bool zero_padded_ = false;
    std::size_t width_ = 0;
    std::optional<std::size_t> precision_;
};

}  // namespace

std::string formatted_text(const Value& value, std::string_view format, Context& context) {
    if (format.empty()) return plain_text(value, context);
    const FormatSpecification specification(format, context);
    const auto* x = value.get<Expr>();
    const Value plain = x != nullptr && x->rank() == 0 ? element_value(value.to_scalar()) : value;
    if (const auto integer = as_integer(plain)) return specification.apply_to_integer(*integer);
    const auto* number = plain.get<Scalar>();
    if (number != nullptr && is_float(number->dtype())) {
        return specification.apply_to_float(number->real());
    }
    if (number != nullptr || plain.get<List>() != nullptr || (x != nullptr && x->rank() > 0))
        specification.refuse_precision(plain.describe());
    return specification.apply_to_text(plain_text(plain, context));
}

}  // namespace eindb::language

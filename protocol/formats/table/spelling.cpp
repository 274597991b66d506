#include "protocol/formats/table/spelling.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <limits>

#include "core/base/utf8.h"
#include "protocol/formats/io/unicode.h"
#include "protocol/formats/text/scanner.h"

namespace eindb::table {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

bool remove_start(std::string_view& text, std::string_view start) {
    if (!text.starts_with(start)) return false;
    text.remove_prefix(start.size());
    return true;
}

std::string_view take_digits(std::string_view& text) {
    const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
    text.remove_prefix(digits.size());
    return digits;
}

bool remove_group_mark(std::string_view& text, char decimal) {
    static constexpr std::array<std::string_view, 5> marks{" ", "'", no_break_space, "\u202F",
                                                           "\u2019"};
    return remove_start(text, decimal == '.' ? "," : ".") ||
           std::ranges::any_of(marks, [&](auto mark) { return remove_start(text, mark); });
}

/// Beyond ASCII, all is taken for a letter but the signs of Latin-1 and the blocks of symbols.
bool is_letter(char32_t code) {
    if (code < 0x80) return std::isalpha(static_cast<int>(code)) != 0;
    return code >= 0xC0 && (code < 0x2000 || code >= 0x2C00);
}

/// Where the first letter of `text`, which is UTF-8, lies; its size if there is none.
std::size_t first_letter(std::string_view text) {
    std::size_t at = 0;
    while (at < text.size()) {
        const Character next = first_character(text.substr(at));
        if (is_letter(next.code)) break;
        at += next.bytes;
    }
    return at;
}

/// Fortran leaves out the letter of an exponent that has three digits: "1.0-100".
bool has_bare_exponent(std::string_view number) {
    if (number.find_first_of("+-") == 0) number.remove_prefix(1);
    if (take_digits(number).size() > 1 || !remove_start(number, ".") || take_digits(number).empty())
        return false;
    if (!remove_start(number, "-") && !remove_start(number, "+")) return false;
    return number.size() == 3 && std::ranges::all_of(number, is_digit) && number >= "100" &&
           number <= "324";
}

}  // namespace

CellKind kind_of(std::string_view cell, const Notation& notation) {
    if (cell.empty()) return CellKind::empty;
    if (is_missing(cell, notation)) return CellKind::missing;
    if (plain_number(cell, '.') || plain_number(cell, ',') || complex_parts(cell))
        return CellKind::number;
    const std::string text = to_utf8(cell);
    const bool is_all_signs = !has_digit(text) && first_letter(text) == text.size();
    return is_all_signs || is_spreadsheet_error(cell) ? CellKind::placeholder : CellKind::text;
}

std::string_view trim_spaces(std::string_view text) {
    text = trim_blanks(text);
    while (remove_start(text, no_break_space)) {
    }
    while (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
    return text;
}

bool is_missing(std::string_view cell, const Notation& notation) {
    // Those that pandas knows, which include R's.
    static constexpr std::array<std::string_view, 12> words{
        "na",   "n/a",      "#n/a",   "#na",     "<na>",    "null",
        "none", "#n/a n/a", "1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan"};
    constexpr std::size_t longest_word = 8;
    return (cell.size() <= longest_word && std::ranges::count(words, lower_case(cell)) > 0) ||
           std::ranges::count(notation.missing, cell) > 0;
}

bool is_spreadsheet_error(std::string_view cell) {
    return cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?'));
}

std::optional<double> c_number(std::string_view cell) {
    if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
    // A number that is out of range leaves this as it is.
    double value = std::numeric_limits<double>::quiet_NaN();
    if (cell.empty() || std::from_chars(cell.data(), end_of(cell), value).ptr != end_of(cell))
        return std::nullopt;
    return value;
}

std::optional<std::string> plain_number(std::string_view cell, char decimal) {
    std::string plain;
    plain.reserve(cell.size());
    if (remove_start(cell, "-") || remove_start(cell, "\u2212")) {
        plain = "-";
    } else if (remove_start(cell, "+")) {
        plain = "+";
    }
    const std::string_view leading = take_digits(cell);
    plain += leading;
    if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
        while (remove_group_mark(cell, decimal)) {
            const std::string_view group = take_digits(cell);
            if (group.size() != 3) return std::nullopt;
            plain += group;
        }
    }
    for (const char c : cell) {
        if (c == '.' && decimal != '.') return std::nullopt;
        plain += c == decimal ? '.' : c;
    }
    if (c_number(plain)) return plain;
    if (has_bare_exponent(plain)) return plain.insert(plain.size() - 4, "e");
    std::string word = lower_case(plain);
    if (word == "true" || word == "false") return word == "true" ? "1" : "0";
    // Without a point or a sign, as in "1d5", it is likelier to be a code.
    if (word.find_first_of(".+-", 1) == std::string::npos) return std::nullopt;
    std::ranges::replace(word, 'd', 'e');
    return c_number(word) ? std::optional(word) : std::nullopt;
}

std::optional<std::pair<std::string_view, std::string_view>> complex_parts(std::string_view cell) {
    if (cell.starts_with('(') && cell.ends_with(')')) cell = cell.substr(1, cell.size() - 2);
    if (!cell.ends_with('j') && !cell.ends_with('i')) return std::nullopt;
    cell.remove_suffix(1);
    if (c_number(cell)) return std::pair(std::string_view("0"), cell);
    double value = 0;
    const char* middle = std::from_chars(cell.data(), end_of(cell), value).ptr;
    std::string_view imaginary(middle, end_of(cell));
    if (middle == cell.data() || imaginary.find_first_of("+-") != 0) return std::nullopt;
    // NumPy's savetxt writes "1+-2j".
    if (imaginary.starts_with('+')) imaginary.remove_prefix(1);
    if (!c_number(imaginary)) return std::nullopt;
    return std::pair(std::string_view(cell.data(), middle), imaginary);
}

bool is_decorated_number(std::string_view cell) {
    // An apostrophe is how a download says that a name is text.
    if (cell.starts_with('\'')) return false;
    const std::string text = to_utf8(cell);
    const std::size_t letter = first_letter(text);
    std::string_view number = std::string_view(text).substr(0, letter);
    while (!number.empty() && !is_digit(number.front())) number.remove_prefix(1);
    while (!number.empty() && !is_digit(number.back())) number.remove_suffix(1);
    // "1st" and "400nm" are names.
    if (letter < text.size() && number.find_first_of(".,") == std::string_view::npos) return false;
    return plain_number(number, '.') || plain_number(number, ',');
}

bool is_unit(std::string_view cell) {
    constexpr std::string_view units =
        " m km cm mm \u00B5m \u03BCm um nm in ft mi g kg mg \u00B5g ug t lb oz s sec ms \u00B5s us "
        "ns min h hr d day yr Hz kHz MHz GHz rpm K C F \u00B0 \u00B0C \u00B0F degC deg rad N kN Nm "
        "Pa hPa kPa MPa bar mbar psi J kJ eV keV cal kcal W kW MW Wh kWh V mV kV A mA \u03A9 ohm "
        "l L ml mL mol mmol ppm ppb dB mph % $ \u20AC \u00A3 USD EUR GBP meters metres seconds "
        "minutes hours days years degrees ";
    const std::string text = to_utf8(cell);
    std::string_view rest = text;
    if (rest.starts_with('(') || rest.starts_with('[')) rest.remove_prefix(1);
    remove_start(rest, "1/");
    if (rest.empty() || is_decorated_number(cell)) return false;
    while (!rest.empty()) {
        constexpr std::string_view between = "/*^-. ()[]0123456789";
        std::string_view symbol = rest.substr(0, rest.find_first_of(between));
        rest.remove_prefix(std::min(rest.find_first_not_of(between, symbol.size()), rest.size()));
        if (symbol.ends_with("\u00B2") || symbol.ends_with("\u00B3")) symbol.remove_suffix(2);
        if (units.find(fmt::format(" {} ", symbol)) == std::string_view::npos) return false;
    }
    return true;
}

bool is_date(std::string_view label) { return std::ranges::count_if(label, is_digit) >= 4; }

bool is_total_label(std::string_view cell) {
    static constexpr std::array<std::string_view, 6> words{"total", "totals", "grand total",
                                                           "sum",   "mean",   "average"};
    if (cell.ends_with(':')) cell.remove_suffix(1);
    return std::ranges::count(words, lower_case(cell)) > 0;
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }

}  // namespace eindb::table

#include "protocol/formats/table/vector_names.h"

#include <map>
#include <set>

#include "core/base/error.h"
#include "core/base/utf8.h"
#include "protocol/formats/base/url_endings.h"
#include "protocol/formats/io/input.h"

namespace eindb::table {
namespace {

std::string header_name(const Dialect& dialect, std::size_t column) {
    return dialect.names.empty() ? "" : dialect.names[column];
}

std::string legal_name(std::string_view header, std::size_t column) {
    // This leaves room for a prefix, and for a number after a repeated name.
    constexpr std::size_t longest = 200;
    std::string name;
    while (!header.empty()) {
        const auto [code, bytes] = first_character(header);
        if (name.size() + bytes > longest) break;
        const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
        if (!is_control || !name.ends_with(' ')) name += is_control ? " " : header.substr(0, bytes);
        header.remove_prefix(bytes);
    }
    name = std::string(trim_blanks(name));
    if (name.empty() || name == "." || name == "..") return fmt::format("column_{}", column);
    const std::size_t dot = name.rfind('.');
    if (dot != std::string::npos && is_url_ending(name.substr(dot + 1))) name[dot] = '_';
    return name;
}

}  // namespace

std::string column_label(const Dialect& dialect, std::size_t column) {
    const std::string name = header_name(dialect, column);
    return name.empty() ? std::to_string(column) : name;
}

std::vector<std::string> vector_names(const Dialect& dialect, const ColumnChoice& choice,
                                      TableReport& report) {
    // A name that the header has is kept for its own column.
    const std::set<std::string_view> reserved(dialect.names.begin(), dialect.names.end());
    std::set<std::string> taken;
    std::map<std::string, Index> repeats;
    std::vector<std::string> names;
    for (const std::size_t column : choice.columns()) {
        const std::string own = header_name(dialect, column);
        const std::string stem = legal_name(own, column);
        std::string name = stem;
        while (taken.contains(name) || (name != own && reserved.contains(name)))
            name = fmt::format("{}_{}", stem, ++repeats[stem] + 1);
        if (name != own && !own.empty() && report.warnings.size() < TableReport::most_warnings) {
            report.warnings.push_back(
                fmt::format("column {}, {}, was stored as '{}'", column, excerpt(own), name));
        }
        taken.insert(name);
        names.push_back(std::move(name));
    }
    return names;
}

}  // namespace eindb::table

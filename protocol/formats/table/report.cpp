#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "protocol/formats/base/table_report.h"
#include "protocol/formats/io/input.h"
#include "protocol/formats/json/outline.h"

namespace eindb {

void LineList::add(Index line) {
    if (first.size() < most_listed) first.push_back(line);
    ++count;
}

void LineList::add(const LineList& more) {
    count += more.count;
    first.insert(first.end(), more.first.begin(), more.first.end());
    std::ranges::sort(first);
    first.resize(std::min(first.size(), most_listed));
}

std::string report_json(const TableReport& report) {
    return fmt::format(R"({{"header":{},"skipped":{},"skipped_count":{}}})",
                       report.header ? std::to_string(*report.header) : "null",
                       json_indices(report.skipped.first), report.skipped.count);
}

std::optional<std::string> misplaced_column(const std::vector<std::string>& given,
                                            const std::vector<std::string>& written,
                                            const std::vector<std::string>& stored) {
    // One column is broadcast to all that are written.
    if (given.size() != written.size() && given.size() != 1) return std::nullopt;
    const std::set<std::string_view> exact(stored.begin(), stored.end());
    std::set<std::string> known;
    for (const std::string& name : stored) known.insert(lower_case(name));

    for (std::size_t i = 0; i < written.size(); ++i) {
        const std::string& name = given[std::min(i, given.size() - 1)];
        const bool is_in_place =
            exact.contains(name) ? name == written[i] : lower_case(name) == lower_case(written[i]);
        if (name.empty() || is_in_place || !known.contains(lower_case(name))) continue;
        return fmt::format("the table's column {} is in the place of the stored column {}",
                           excerpt(name), excerpt(written[i]));
    }
    return std::nullopt;
}

}  // namespace eindb

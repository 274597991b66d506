#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/shape.h"

namespace eindb {

/// How many lines there are of some kind, and the numbers of the first few, counted from 1.
struct LineList {
    static constexpr std::size_t most_listed = 100;

    Index count = 0;
    std::vector<Index> first{};

    void add(Index line);
    void add(const LineList& more);
};

/// What the reader of a table made of the lines that are not plain rows.
struct TableReport {
    static constexpr std::size_t most_warnings = 8;

    /// The line of the header.
    std::optional<Index> header;
    /// The header's names for the columns that were kept.
    std::vector<std::string> names;
    /// The other lines that held something.
    LineList skipped;
    /// What was perhaps not read as it was meant.
    std::vector<std::string> warnings;
};

/// The member "read" of the reply to an upload, as JSON.
std::string report_json(const TableReport& report);

/// Values are written by position, so a header that orders the columns otherwise would mix them up.
/// This describes the first of the `given` names that is among the `stored` ones, but is not the
/// one that its values would be `written` under.
std::optional<std::string> misplaced_column(const std::vector<std::string>& given,
                                            const std::vector<std::string>& written,
                                            const std::vector<std::string>& stored);

}  // namespace eindb

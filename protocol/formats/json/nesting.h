#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/base/shape.h"

namespace eindb::json {

/// Follows the brackets of dense data to find its shape. A ragged array throws a `Misread` `at` the
/// place that shows it.
class Nesting {
public:
    /// Messages call each of the values a `noun`.
    explicit Nesting(std::string_view noun) : noun_(noun) {}

    void open(const char* at);
    void add_values(std::size_t count, const char* at);
    void close(const char* at);

    bool is_open() const { return !counts_.empty(); }
    const Shape& shape() const { return shape_; }

private:
    [[noreturn]] void ragged(const char* at, std::string_view how) const;

    std::string_view noun_;
    Shape shape_;
    Shape counts_;  ///< The items so far in each open array.
    bool has_rank_ = false;
};

/// Whether data that is nested as `found` can fill `shape`.
bool fills(const Shape& found, const Shape& shape);

/// Throws `shape_mismatch` if it cannot.
void check_fills(const Shape& found, const std::optional<Shape>& shape);

}  // namespace eindb::json

#include "protocol/formats/json/nesting.h"

#include <algorithm>

#include "protocol/formats/text/scanner.h"

namespace eindb::json {
namespace {

constexpr Index unknown_extent = -1;

}  // namespace

void Nesting::add_values(std::size_t count, const char* at) {
    if (count == 0) return;
    if (counts_.size() != shape_.size())
        ragged(at, fmt::format("has a {} where an array should be", noun_));
    counts_.back() += static_cast<Index>(count);
    has_rank_ = true;
}

void Nesting::open(const char* at) {
    if (counts_.size() == shape_.size()) {
        if (has_rank_) ragged(at, fmt::format("has an array where a {} should be", noun_));
        // The pairs of a complex tensor are one level more.
        if (shape_.size() > max_rank) {
            misread(at, ErrorCode::bad_request, "a tensor has at most {} axes", max_rank);
        }
        shape_.push_back(unknown_extent);
    }
    if (!counts_.empty()) ++counts_.back();
    counts_.push_back(0);
}

void Nesting::close(const char* at) {
    Index& extent = shape_[counts_.size() - 1];
    if (extent != unknown_extent && extent != counts_.back()) {
        ragged(at, fmt::format("has length {}, but those before it have length {}", counts_.back(),
                               extent));
    }
    extent = counts_.back();
    counts_.pop_back();
    has_rank_ = true;
}

void Nesting::ragged(const char* at, std::string_view how) const {
    Coordinate place(counts_.begin(), counts_.end() - 1);
    for (Index& index : place) --index;
    misread(at, ErrorCode::shape_mismatch, "the data is ragged: the {} {}",
            place.empty() ? "outer array" : "array at " + to_string(place), how);
}

bool fills(const Shape& found, const Shape& shape) {
    if (found.size() <= 1) return element_count(found) == try_element_count(shape);
    // Nesting shows nothing past an extent of 0.
    const auto zero = std::ranges::find(shape, 0);
    return found == Shape(shape.begin(), zero == shape.end() ? zero : zero + 1);
}

void check_fills(const Shape& found, const std::optional<Shape>& shape) {
    if (!shape || fills(found, *shape)) return;
    fail(ErrorCode::shape_mismatch, "the data has {}, but the shape {} needs {} values",
         found.size() > 1 ? "shape " + to_string(found)
                          : fmt::format("{} values", element_count(found)),
         to_string(*shape), element_count(*shape));
}

}  // namespace eindb::json

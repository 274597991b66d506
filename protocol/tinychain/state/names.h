#pragma once

// TinyChain's names for classes, dtypes and errors.

#include <optional>
#include <string>
#include <string_view>

#include "core/base/dtype.h"
#include "core/base/error.h"

namespace eindb::tinychain {

inline constexpr std::string_view tensor_class = "/state/collection/tensor";
inline constexpr std::string_view number_class = "/state/scalar/value/number";

/// What follows `prefix/` in `path`, or nothing at all if they are equal. Empty if it is neither.
std::optional<std::string_view> path_below(std::string_view prefix, std::string_view path);

/// Removes "a/" from the front of "a/b", and returns "a".
std::string_view take_segment(std::string_view& path);

/// `subject` without any scheme and host, which are never contacted.
std::string_view without_address(std::string_view subject);

/// Whether a key that stands alone in an object makes it a call rather than a map.
bool is_subject(std::string_view key);

/// The dtype of a class such as "/state/scalar/value/number/float/32".
std::optional<DType> find_number_class(std::string_view path);
std::string number_class_of(DType dtype);

/// The nearest dtype that TinyChain has, which holds every value of `dtype`.
DType nearest_dtype(DType dtype);

/// The later of the two in TinyChain's order, which is never a third.
DType later_dtype(DType a, DType b);

/// The widest dtype of the same kind.
DType widest_dtype(DType dtype);

/// The dtype of a tensor's sines: 64-bit integers give float64, and narrower ones float32.
DType floating_dtype(DType dtype);

std::string_view error_kind(ErrorCode code);
std::optional<ErrorCode> find_error_kind(std::string_view kind);

}  // namespace eindb::tinychain

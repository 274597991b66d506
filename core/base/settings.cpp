#include "core/base/settings.h"

#include "core/base/error.h"

namespace eindb {
namespace {

Settings current_settings;

}  // namespace

const Settings& settings() { return current_settings; }

void configure(const Settings& settings) { current_settings = settings; }

void check_dense_extent(const Shape& shape) {
    const auto count = try_element_count(shape);
    if (count && *count <= settings().max_dense_elements) return;
    fail(ErrorCode::too_large,
         "this would walk every element of shape {}, and the limit is {} elements "
         "(--max-dense-elements); slice it first, or keep it sparse",
         to_string(shape), settings().max_dense_elements);
}

}  // namespace eindb

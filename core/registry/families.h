#pragma once

// The registry's tables. Each is defined in a file of its own, and listed in families.cpp.

#include <vector>

#include "core/registry/operation.h"

namespace eindb {

/// In the order of the reference. Tables with the same title share one heading.
std::vector<Family> tensor_families();

Family elementwise_family();
Family reduction_family();
Family shape_family();
Family joining_family();
Family indexing_family();
Family order_family();
Family scan_family();
Family contraction_family();
Family linalg_family();
Family fourier_family();
Family group_family();
Family date_family();
Family constructor_family();
Family random_family();
Family property_family();
Family sparse_family();
Family gradient_family();
Family inspection_family();

}  // namespace eindb

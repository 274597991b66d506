#include "core/registry/families.h"

namespace eindb {

std::vector<Family> tensor_families() {
    return {
        elementwise_family(), reduction_family(),  shape_family(),    joining_family(),
        indexing_family(),    order_family(),      scan_family(),     group_family(),
        contraction_family(), linalg_family(),     fourier_family(),  date_family(),
        constructor_family(), random_family(),     property_family(), sparse_family(),
        gradient_family(),    inspection_family(),
    };
}

}  // namespace eindb

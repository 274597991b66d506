#include "core/registry/families.h"

namespace eindb {

std::vector<Family> tensor_families() {
    return {
        // Elementwise operations and reductions.
        elementwise_family(), reduction_family(),

        shape_family(), joining_family(),

        // Indexing, order and scans.
        indexing_family(), order_family(), scan_family(),

        contraction_family(),

        // Solvers and constructors.
        solver_family(), constructor_family(), random_family(),

        property_family(),

        // Sparse tensors.
        sparse_family(),

        gradient_family(),

        // Inspection.
        inspection_family(),
    };
}

}  // namespace eindb

#pragma once

// `svd` and `eigh`, with vectors, of a real square matrix, on more than one thread. LAPACK's own
// drivers reduce the matrix to a band, solve that, and turn the vectors back. Here the turn is made
// into a matrix while the band is being solved, and is then applied by panels in parallel.

#include "core/base/shape.h"

namespace eindb::lapack {

/// Whether `a` is large enough to gain, and needs none of the drivers' scaling.
bool suits_stages(Index n, const double* a);

bool staged_svd(Index n, double* a, double* out);
bool staged_eigh(Index n, double* a, double* out);

}  // namespace eindb::lapack

#define CATCH_CONFIG_RUNNER
#include "core/kernels/gemm.h"
#include "tests/support/catch.h"

// NOLINTNEXTLINE(bugprone-exception-escape): only a wrong setup of OpenBLAS or Catch2 throws.
int main(int argc, char** argv) {
    eindb::check_blas();
    return Catch::Session().run(argc, argv);
}

#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.h"

// NOLINTNEXTLINE(bugprone-exception-escape): Catch2 throws only if it is set up wrongly.
int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# Only the kernels gain from -O3, and it doubles the time of a build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

# Contracting a * b + c into one instruction would make values depend on what is fused.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)

# g++ 12 sees overlapping copies in plain assignments to a std::string.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

# Later ones suspect every reference that a function returns when it was given a temporary.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-dangling-reference)
endif()

if(EINDB_SANITIZE)
  # Unoptimised, the tests take far longer than optimising does.
  add_compile_options(-O1 -fno-omit-frame-pointer)
  add_compile_options(-fsanitize=${EINDB_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${EINDB_SANITIZE})
  add_compile_definitions(EINDB_SANITIZED)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      "${CMAKE_COMMAND}" -E env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE}")
endif()

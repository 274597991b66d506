cmake_minimum_required(VERSION 3.25)
project(eindb VERSION 0.1.0 DESCRIPTION "A tensor database server" LANGUAGES C CXX)

option(EINDB_TESTS "Build the tests" OFF)
option(EINDB_PLAIN_THREADS "Run parallel loops on std::thread instead of TBB" OFF)
set(EINDB_SANITIZE "" CACHE STRING "The value for -fsanitize=, if any")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Room.cmake)

add_subdirectory(core)
add_subdirectory(storage)
add_subdirectory(protocol)
add_subdirectory(clients/cli)
add_subdirectory(server)

include(cmake/Package.cmake)

if(EINDB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

find_package(Catch2 CONFIG REQUIRED)

add_library(eindb_test_main OBJECT support/main.cpp)
target_link_libraries(eindb_test_main PUBLIC eindb_core Catch2::Catch2)

# Each folder of unit/ is one program, linked with the room that it tests.
foreach(room IN ITEMS core storage protocol server)
  add_executable(test_${room})
  eindb_sources(test_${room} "${CMAKE_CURRENT_SOURCE_DIR}/unit/${room}")
  target_link_libraries(test_${room} PRIVATE eindb_test_main eindb_${room})
  # Tests take longer to optimise than to run.
  target_compile_options(test_${room} PRIVATE -O0)
  add_test(NAME ${room} COMMAND test_${room})
endforeach()
target_compile_options(eindb_test_main PRIVATE -O0)
target_compile_definitions(test_storage PRIVATE EINDB_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_core PRIVATE hwy::hwy)
target_link_libraries(test_storage PRIVATE hwy::hwy)

add_test(NAME storage_full COMMAND test_storage "[full]")
set_tests_properties(storage_full PROPERTIES LABELS full)
foreach(workload RANGE 1 3)
  add_test(NAME power_loss_${workload} COMMAND test_storage
    "commits survive a fault at every call of workload ${workload}")
  set_tests_properties(power_loss_${workload} PROPERTIES
    LABELS full FAIL_REGULAR_EXPRESSION "No tests ran")
endforeach()

# Each query file is a test of its own. Their format is described in queries/runner/query_file.h.
add_executable(test_queries queries/runner/main.cpp)
eindb_sources(test_queries "${CMAKE_CURRENT_SOURCE_DIR}/queries/runner")
target_link_libraries(test_queries PRIVATE eindb_protocol eindb_storage hwy::hwy)
target_compile_options(test_queries PRIVATE -O0)
file(GLOB query_files CONFIGURE_DEPENDS queries/*.test)
foreach(file IN LISTS query_files)
  cmake_path(GET file STEM topic)
  add_test(NAME queries/${topic} COMMAND test_queries "${file}")
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()

eindb_room(eindb_server)
target_compile_definitions(eindb_server PUBLIC EINDB_VERSION="${PROJECT_VERSION}")
target_link_libraries(eindb_server
  PUBLIC eindb_protocol eindb_storage
  PRIVATE Boost::headers OpenSSL::SSL spdlog::spdlog)

file(GLOB console_files CONFIGURE_DEPENDS console/static/*)
add_custom_command(OUTPUT console_files.cpp
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=console_files.cpp -P "${CMAKE_CURRENT_SOURCE_DIR}/console/embed.cmake"
  DEPENDS console/embed.cmake ${console_files})
target_sources(eindb_server PRIVATE console_files.cpp)

add_executable(eindb main.cpp)
target_link_libraries(eindb PRIVATE eindb_cli eindb_server)

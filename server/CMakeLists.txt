eindb_room(eindb_server)
target_compile_definitions(eindb_server PUBLIC EINDB_VERSION="${PROJECT_VERSION}")
target_link_libraries(eindb_server
  PUBLIC eindb_protocol eindb_storage
  PRIVATE eindb_cli Boost::headers CURL::libcurl OpenSSL::SSL spdlog::spdlog)

eindb_embed(eindb_server console/static server/console/files.h eindb::server::console_files)

add_executable(eindb main.cpp)
target_link_libraries(eindb PRIVATE eindb_cli eindb_server)

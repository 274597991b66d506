eindb_room(eindb_cli)
target_link_libraries(eindb_cli
  PUBLIC CLI11::CLI11
  PRIVATE CURL::libcurl fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libedit utf8cpp)

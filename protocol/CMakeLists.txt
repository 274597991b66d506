eindb_room(eindb_protocol)
target_link_libraries(eindb_protocol
  PUBLIC eindb_core nlohmann_json::nlohmann_json
  PRIVATE FastFloat::fast_float Iconv::Iconv LibArchive::LibArchive PNG::PNG ZLIB::ZLIB)

eindb_embed(eindb_protocol language/library protocol/language/runtime/library.h
  eindb::language::library_files)

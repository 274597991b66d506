eindb_room(eindb_storage)
target_link_libraries(eindb_storage
  PUBLIC eindb_core RocksDB::rocksdb-shared
  PRIVATE hwy::hwy hwy::hwy_contrib LibArchive::LibArchive nlohmann_json::nlohmann_json
          OpenSSL::Crypto PkgConfig::xxhash PkgConfig::libzstd)

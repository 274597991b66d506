eindb_room(eindb_core)
target_link_libraries(eindb_core
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE hwy::hwy hwy::hwy_contrib PkgConfig::openblas PkgConfig::sleef TBB::tbb utf8cpp)

if(EINDB_PLAIN_THREADS)
  target_compile_definitions(eindb_core PRIVATE EINDB_PLAIN_THREADS)
endif()

# Gives a target every .cpp file under a folder.
#
# In a unity build each folder is one translation unit, which more than halves the time to compile
# and to lint; so names private to a file must be unique within its folder. A *_simd.cpp file
# includes itself once for each instruction set, and always stands alone.
function(eindb_sources target folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PUBLIC "${PROJECT_SOURCE_DIR}")
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)

  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH parent)
    cmake_path(RELATIVE_PATH parent BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    string(MAKE_C_IDENTIFIER "${parent}" group)
    if(source MATCHES "_simd\\.cpp$")
      set_source_files_properties("${source}" PROPERTIES
        COMPILE_OPTIONS "-O2;-ftree-vectorize;-fno-trapping-math")
    else()
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${group}")
    endif()
  endforeach()
endfunction()

# Makes the current folder a library. Linking decides which rooms may call which.
function(eindb_room name)
  add_library(${name} STATIC)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  eindb_sources(${name} "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()

# Defines a function, which a header declares, that gives the name and the bytes of each file in a
# folder.
function(eindb_embed target folder header function)
  set(script "${PROJECT_SOURCE_DIR}/cmake/embed_files.cmake")
  file(GLOB files CONFIGURE_DEPENDS "${folder}/*.*")
  string(REGEX REPLACE ".*:" "" output "${function}.cpp")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "-DHEADER=${header}"
            "-DFUNCTION=${function}" "-DOUTPUT=${output}" -P "${script}"
    DEPENDS "${script}" ${files})
  target_sources(${target} PRIVATE "${output}")
endfunction()

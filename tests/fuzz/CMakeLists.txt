function(eindb_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE eindb_protocol ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

add_custom_target(fuzzers)

foreach(format IN ITEMS csv json mtx npy npz pack safetensors tns)
  eindb_fuzzer(${format} format.cpp)
  target_compile_definitions(fuzz_${format} PRIVATE FUZZED_FORMAT="${format}")
endforeach()
eindb_fuzzer(codec codec.cpp eindb_storage)
eindb_fuzzer(envelope envelope.cpp)
eindb_fuzzer(program program.cpp eindb_storage)
eindb_fuzzer(request request.cpp eindb_server)
eindb_fuzzer(slice slice.cpp)
eindb_fuzzer(stream stream.cpp eindb_storage)
target_sources(fuzz_stream PRIVATE
  ../unit/storage/fragile_disk.cpp ../unit/storage/model.cpp ../unit/storage/model_forks.cpp
  ../unit/storage/rig.cpp)
eindb_fuzzer(tinychain tinychain.cpp eindb_storage)

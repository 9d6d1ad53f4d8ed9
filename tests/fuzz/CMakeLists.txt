if(NOT TARGET zoe)
  return()
endif()

add_library(zoe_fuzz_support STATIC fragments.c operations.c)
target_link_libraries(zoe_fuzz_support PUBLIC zoe_test_support zoe_tool)
add_custom_target(fuzzers)

# The test fuzz.NAME replays the seeds of NAME_fuzzer.c and the files in findings/NAME. In the build
# of `./run fuzz`, the program NAME_fuzzer is built too.
function(zoe_add_fuzzer name)
  zoe_add_test(${name} SOURCES ${name}_fuzzer.c replay.c ${ARGN} LIBRARIES zoe_fuzz_support
    ARGS ${CMAKE_CURRENT_SOURCE_DIR}/findings/${name})
  if(ZOE_SANITIZE MATCHES fuzzer)
    zoe_add_test_program(${name}_fuzzer SOURCES ${name}_fuzzer.c seeds.c ${ARGN}
      LIBRARIES zoe_fuzz_support -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name}_fuzzer)
  endif()
endfunction()

set(server ${PROJECT_SOURCE_DIR}/core/server)
zoe_add_fuzzer(reader)
zoe_add_fuzzer(capture)
zoe_add_fuzzer(handshake ${server}/server.c ${server}/chunk_history.c)
zoe_add_fuzzer(queue)
zoe_add_fuzzer(trace traces.c)
zoe_add_fuzzer(mantid traces.c)
if(TARGET zoe_viewer)
  zoe_add_fuzzer(queries)
endif()

if(NOT (TARGET zoe AND TARGET zoe_inject_malloc AND TARGET zoe::probes))
  return()
endif()
set(scenarios host.c descriptors.c limits.c processes.c signals.c threads.c)
zoe_add_test_program(instrumented_host SOURCES ${scenarios} LIBRARIES zoe::core m)
zoe_add_test_program(plain_host SOURCES ${scenarios} LIBRARIES m)
target_compile_definitions(plain_host PRIVATE ZOE_DISABLE)
set_source_files_properties(host.c PROPERTIES COMPILE_OPTIONS -finstrument-functions)
# The resolver of lazy binding would overflow the small stacks, with or without the profiler.
foreach(host instrumented_host plain_host)
  target_link_options(${host} PRIVATE LINKER:-z,now)
endforeach()

set(tools zoe zoe_inject_malloc zoe_probes)
zoe_add_script_test(differential DEPENDS instrumented_host plain_host ${tools} TIMEOUT 600)
zoe_add_script_test(debian DEPENDS ${tools})
zoe_add_script_test(sanitizers DEPENDS zoe zoe_core)
zoe_add_test(values SOURCES values_test.c ../core/helpers.c
  LIBRARIES zoe::core record_jobs DEPENDS instrumented_host plain_host ${tools})

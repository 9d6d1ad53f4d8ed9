# ThreadSanitizer calls the interposed functions before the fault injector can resolve them.
if(NOT TARGET zoe OR ZOE_SANITIZE MATCHES thread OR CMAKE_CROSSCOMPILING)
  return()
endif()

zoe_add_test_program(faults_host SOURCES host.c fault_injector.c
  LIBRARIES zoe::core $<TARGET_NAME_IF_EXISTS:zoe_thumbnails> ${CMAKE_DL_LIBS})
target_compile_definitions(faults_host PRIVATE HAS_THUMBNAILS=$<TARGET_EXISTS:zoe_thumbnails>)
set_source_files_properties(fault_injector.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-fno-builtin")
foreach(destination file recorder reader)
  zoe_add_test(${destination} SOURCES each_test.c TIMEOUT 600 ARGS ${destination} DEPENDS zoe faults_host
    LIBRARIES record_jobs)
endforeach()

find_program(ZOE_PROTOC protoc-c)
pkg_check_modules(ZOE_PROTOBUF QUIET IMPORTED_TARGET GLOBAL libprotobuf-c)
if(NOT ZOE_PROTOC OR NOT ZOE_PROTOBUF_FOUND)
  message(STATUS "zoe: omitting the pprof export, which needs protobuf-c and its compiler")
  return()
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/pprof.pb-c)
add_custom_command(OUTPUT ${generated}.c ${generated}.h DEPENDS pprof.proto VERBATIM
  COMMAND ${ZOE_PROTOC} --c_out=${CMAKE_CURRENT_BINARY_DIR} pprof.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(${generated}.c PROPERTIES COMPILE_OPTIONS -w)

zoe_add_internal(zoe_pprof pprof.c ${generated}.c)
target_include_directories(zoe_pprof SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(zoe_pprof PRIVATE PkgConfig::ZOE_PROTOBUF PkgConfig::ZOE_TOOL_LIBRARIES)

target_sources(zoe_tool PRIVATE $<TARGET_OBJECTS:zoe_pprof>)
target_link_libraries(zoe_tool PUBLIC PkgConfig::ZOE_PROTOBUF)
target_compile_definitions(zoe_tool PRIVATE ZOE_HAS_PPROF)

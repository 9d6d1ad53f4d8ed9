if(NOT (TARGET zoe::opengl AND TARGET zoe::overlay AND CMAKE_SYSTEM_NAME STREQUAL Linux))
  return()
endif()

# Every child of a profiled program loads the preload, even a shell, so it links only libc and has
# no sanitizer. It loads the tracker when a context is first made current.
set(core_sources base/bytes.c os/log.c os/log_sink.c os/linux/error_state.c os/linux/file.c)
list(TRANSFORM core_sources PREPEND ${PROJECT_SOURCE_DIR}/core/)
add_library(zoe_inject_opengl MODULE entries.c hooks.c libraries.c log.c lookup.c ${core_sources})
# Keeps its copy of the log sink from being exported.
target_compile_definitions(zoe_inject_opengl PRIVATE ZOE_BUILDING_STATIC)
target_include_directories(zoe_inject_opengl PRIVATE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_options(zoe_inject_opengl PRIVATE LINKER:-Bsymbolic-functions)
target_link_libraries(zoe_inject_opengl PRIVATE zoe_elf zoe_inject_process_objects)

add_library(zoe_inject_opengl_tracker MODULE temporary_context.c contexts.c overlay.c tracker.c)
target_link_libraries(zoe_inject_opengl_tracker PRIVATE zoe::opengl zoe::overlay zoe_internal
  ${CMAKE_DL_LIBS})
target_compile_definitions(zoe_inject_opengl PRIVATE ZOE_INITIALIZED_FIRST
  TRACKER_FILE="$<TARGET_FILE_NAME:zoe_inject_opengl_tracker>")
add_dependencies(zoe_inject_opengl zoe_inject_opengl_tracker)

set_target_properties(zoe_inject_opengl PROPERTIES OUTPUT_NAME zoe-inject-opengl)
set_target_properties(zoe_inject_opengl_tracker PROPERTIES OUTPUT_NAME zoe-inject-opengl-tracker)
install(TARGETS zoe_inject_opengl zoe_inject_opengl_tracker DESTINATION ${CMAKE_INSTALL_LIBDIR})

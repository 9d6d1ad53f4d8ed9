add_library(zoe_inject_malloc SHARED early.c malloc.c
  ${PROJECT_SOURCE_DIR}/probes/credentials.c ${PROJECT_SOURCE_DIR}/probes/namespaces.c)
set_target_properties(zoe_inject_malloc PROPERTIES OUTPUT_NAME zoe-inject-malloc)
# The compiler must not turn what these functions do into calls of themselves.
target_compile_options(zoe_inject_malloc PRIVATE -fno-builtin -fno-plt)
# They also run before a sanitizer is initialized.
target_compile_options(zoe_inject_malloc PRIVATE -fno-sanitize=all)
target_link_libraries(zoe_inject_malloc PRIVATE zoe::core zoe_internal zoe_elf ${CMAKE_DL_LIBS})
zoe_minimize_dependencies(zoe_inject_malloc)
add_dependencies(zoe_inject_malloc zoe_inject_process)
install(TARGETS zoe_inject_malloc)

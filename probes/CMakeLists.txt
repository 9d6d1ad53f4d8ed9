option(ZOE_PROBES "Build tracked functions and sampling, if libdw is found" ON)
if(NOT ZOE_PROBES)
  return()
endif()
pkg_check_modules(ZOE_LIBDW QUIET IMPORTED_TARGET GLOBAL libdw libelf)
if(NOT ZOE_LIBDW_FOUND)
  message(STATUS "zoe: leaving out tracked functions and sampling, which need libdw")
  return()
endif()

zoe_sources(sources . tracking sampling ../stacks/elfutils ../stacks/symbols ../stacks/unwind)
zoe_add_library(probes ${sources} elfutils/loader.c)
target_link_libraries(zoe_probes PUBLIC zoe::core PRIVATE rt ${CMAKE_DL_LIBS})
# ThreadSanitizer calls sigaction and sigaltstack before it is ready to check code.
set_source_files_properties(interpose.c sampling/signal_stacks.c
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
if(NOT ZOE_SHARED)
  target_link_libraries(zoe_probes PRIVATE PkgConfig::ZOE_LIBDW)
  return()
endif()

zoe_minimize_dependencies(zoe_probes)
target_sources(zoe_probes PRIVATE $<TARGET_OBJECTS:zoe_elf>)
target_link_options(zoe_probes PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_target_properties(zoe_probes PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)

# See elfutils/loader.h. A process can hold only one runtime of a sanitizer.
add_library(zoe_probes_elfutils MODULE elfutils/namespace.c)
set_target_properties(zoe_probes_elfutils PROPERTIES OUTPUT_NAME zoe-probes-elfutils)
target_include_directories(zoe_probes_elfutils PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(zoe_probes_elfutils PRIVATE -fno-sanitize=all -fno-builtin)
target_link_options(zoe_probes_elfutils PRIVATE -fno-sanitize=all)
target_link_libraries(zoe_probes_elfutils PRIVATE PkgConfig::ZOE_LIBDW)
install(TARGETS zoe_probes_elfutils DESTINATION ${CMAKE_INSTALL_LIBDIR})

add_dependencies(zoe_probes zoe_probes_elfutils)
target_include_directories(zoe_probes SYSTEM PRIVATE ${ZOE_LIBDW_INCLUDE_DIRS})
target_compile_definitions(zoe_probes PRIVATE
  NAMESPACE_MODULE_FILE="$<TARGET_FILE_NAME:zoe_probes_elfutils>")

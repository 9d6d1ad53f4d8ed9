# What a process needs whichever preloads it gets. The OpenGL preload contains it, so that by default
# a process loads one library; libzoe-inject-process.so is for runs without that one.
zoe_add_internal(zoe_inject_process_objects asan.c unreachable.c
  ${PROJECT_SOURCE_DIR}/core/os/linux/unreachable.c)
target_link_libraries(zoe_inject_process_objects PUBLIC zoe_elf Threads::Threads
  ${CMAKE_DL_LIBS})
target_link_options(zoe_inject_process_objects INTERFACE -fno-sanitize=all
  LINKER:-z,initfirst,-z,defs)

add_library(zoe_inject_process MODULE)
target_link_libraries(zoe_inject_process PRIVATE zoe_elf zoe_inject_process_objects)
set_target_properties(zoe_inject_process PROPERTIES OUTPUT_NAME zoe-inject-process)
install(TARGETS zoe_inject_process DESTINATION ${CMAKE_INSTALL_LIBDIR})

# LD_PRELOAD names lib/zoe/preload-${PLATFORM}-LIBRARY, which each process's loader expands: to a
# link to the library if it is 64-bit, or else to a stub. The stub needs no 32-bit C library.
include(CheckSourceCompiles)
block()
  set(CMAKE_REQUIRED_FLAGS "-m32 -fPIC -fno-sanitize=all")
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared -nostdlib)
  check_source_compiles(C "#ifdef __i386__\nint main(void) { return 0; }\n#else\n#error\n#endif"
    ZOE_LINKS_I386)
endblock()
if(NOT ZOE_LINKS_I386)
  return()
endif()

set(links ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/zoe)
set(flags -m32 -fno-sanitize=all -fno-stack-protector)
add_library(zoe_inject_stub32 MODULE stub32.c)
target_include_directories(zoe_inject_stub32 PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(zoe_inject_stub32 PRIVATE ${flags})
target_link_options(zoe_inject_stub32 PRIVATE ${flags} -nostdlib)
set_target_properties(zoe_inject_stub32 PROPERTIES PREFIX "" OUTPUT_NAME stub32 INSTALL_RPATH ""
  LIBRARY_OUTPUT_DIRECTORY ${links})
install(TARGETS zoe_inject_stub32 DESTINATION ${CMAKE_INSTALL_LIBDIR}/zoe)

function(link_preload library target platforms)
  foreach(platform IN LISTS platforms)
    file(CREATE_LINK ${target} ${links}/preload-${platform}-${library} SYMBOLIC)
    install(FILES ${links}/preload-${platform}-${library} DESTINATION ${CMAKE_INSTALL_LIBDIR}/zoe)
  endforeach()
endfunction()

file(MAKE_DIRECTORY ${links})
foreach(target zoe_inject_process zoe_inject_opengl zoe_inject_malloc zoe_probes)
  if(TARGET ${target})
    add_dependencies(${target} zoe_inject_stub32)
    get_target_property(name ${target} OUTPUT_NAME)
    # glibc names some Intel processors itself. A script that passes LD_PRELOAD through a second
    # shell expansion leaves the platform empty.
    link_preload(lib${name}.so ../lib${name}.so "x86_64;haswell;xeon_phi;")
    link_preload(lib${name}.so stub32.so "i586;i686")
  endif()
endforeach()

if(NOT TARGET zoe)
  return()
endif()

zoe_add_test_program(record_target SOURCES target_program.c LIBRARIES zoe::core)

add_library(record_jobs STATIC job.c)
target_link_libraries(record_jobs PUBLIC zoe_test_support zoe_tool)

foreach(name launch attach connect crash counters)
  zoe_add_test(${name} LIBRARIES record_jobs DEPENDS zoe record_target)
endforeach()
zoe_add_script_test(errors DEPENDS zoe record_target)

foreach(version 1 2)
  zoe_add_test_program(record_game_code_${version} PLUGIN SOURCES game_code.c LIBRARIES zoe::core)
  target_compile_definitions(record_game_code_${version} PRIVATE VERSION=${version})
endforeach()
zoe_add_test_program(record_reloader SOURCES reloader.c LIBRARIES ${CMAKE_DL_LIBS})
if(ZOE_SHARED)
  zoe_add_script_test(reload DEPENDS zoe record_reloader record_game_code_1 record_game_code_2)
endif()

# Programs and libraries from outside the project, so without its sanitizers.
function(record_add_external_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FLAGS")
  zoe_add_test_program(${target} ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-builtin ${arg_FLAGS})
  target_link_options(${target} PRIVATE -fno-sanitize=all ${arg_FLAGS})
endfunction()

record_add_external_program(record_plugin PLUGIN SOURCES plugin.c)
zoe_add_script_test(environment DEPENDS zoe record_plugin)

record_add_external_program(record_host SOURCES host.c)
record_add_external_program(record_host_with_allocator SOURCES host.c own_allocator.c)
set(hosts record_host record_host_with_allocator)
include(CheckLinkerFlag)
check_linker_flag(C -static ZOE_LINKS_STATICALLY)
if(ZOE_LINKS_STATICALLY)
  record_add_external_program(record_host_static SOURCES host.c FLAGS -static)
  list(APPEND hosts record_host_static)
endif()
check_linker_flag(C -fsanitize=address ZOE_LINKS_ASAN)
if(ZOE_LINKS_ASAN)
  record_add_external_program(record_host_with_asan SOURCES host.c FLAGS -fsanitize=address)
  list(APPEND hosts record_host_with_asan)
endif()
zoe_add_script_test(injection DEPENDS zoe ${hosts})

record_add_external_program(record_signal_host SOURCES signal_host.c)
zoe_add_test(job_control LIBRARIES record_jobs DEPENDS zoe record_signal_host)

if(NOT CMAKE_CROSSCOMPILING)
  record_add_external_program(record_state_host SOURCES state_host.c)
  zoe_add_script_test(inheritance DEPENDS zoe record_target record_state_host)
endif()

if(TARGET zoe_inject_opengl AND TARGET zoe_inject_malloc AND TARGET zoe_probes AND
   TARGET zoe_inject_vulkan AND NOT ZOE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  set(injected zoe zoe_inject_opengl zoe_inject_malloc zoe_probes zoe_inject_vulkan)
  zoe_add_script_test(launch_scripts DISPLAY DEPENDS ${injected} ENV CC=${CMAKE_C_COMPILER})
  zoe_add_script_test(missing DISPLAY DEPENDS ${injected} record_target)
endif()

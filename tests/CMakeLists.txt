# How tests are declared. The directories mirror those of the source. A test in tests/core/client
# is named core.client.NAME in CTest, and its program is the target client_NAME_test.
# Each runs under environment/isolate, which lists what a test can rely on.
#
# Options of both kinds of test:
#   GPU        lavapipe and llvmpipe are the drivers
#   DISPLAY    the same, with an X server of its own
#   TIMEOUT    seconds; 300 by default
#   ARGS       arguments
#   DEPENDS    targets that the test runs or loads
#   ENV        NAME=VALUE pairs

function(zoe_isolated variable)
  set(${variable} ${PROJECT_SOURCE_DIR}/tests/environment/isolate --build ${PROJECT_BINARY_DIR}
    --sanitize=${ZOE_SANITIZE} PARENT_SCOPE)
endfunction()

function(zoe_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;DISPLAY" "TIMEOUT" "COMMAND;ARGS;ENV")
  file(RELATIVE_PATH area ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / . area ${area})
  zoe_isolated(isolate)
  if(arg_GPU)
    list(APPEND isolate --gpu)
  endif()
  if(arg_DISPLAY)
    list(APPEND isolate --gpu --display)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 300)
  endif()
  add_test(NAME ${area}.${name} COMMAND ${isolate} -- env ${arg_ENV} ${arg_COMMAND} ${arg_ARGS})
  set_tests_properties(${area}.${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT ${arg_TIMEOUT} LABELS ${area})
  if(arg_DISPLAY)
    set_property(TEST ${area}.${name} APPEND PROPERTY LABELS display)
  endif()
endfunction()

# Gives a target of the tests its libraries, the root as an include path, and these macros.
function(zoe_prepare_test_target target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;DEPENDS")
  target_link_libraries(${target} PRIVATE ${arg_LIBRARIES})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE
    TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
    TEST_BIN_DIR="${PROJECT_BINARY_DIR}/bin"
    TEST_LIB_DIR="${PROJECT_BINARY_DIR}/lib")
  if(arg_DEPENDS)
    add_dependencies(${target} ${arg_DEPENDS})
  endif()
endfunction()

# zoe_add_test(NAME [SOURCES files] [LIBRARIES targets] [options])
# A cmocka program, by default from NAME_test.c. It links zoe_internal and zoe_test_support.
function(zoe_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;DISPLAY" "TIMEOUT" "SOURCES;LIBRARIES;DEPENDS;ARGS;ENV")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME area)
  set(target ${area}_${name}_test)
  if(NOT arg_SOURCES)
    set(arg_SOURCES ${name}_test.c)
  endif()
  add_executable(${target} ${arg_SOURCES})
  zoe_prepare_test_target(${target} DEPENDS ${arg_DEPENDS} LIBRARIES ${arg_LIBRARIES}
    $<TARGET_NAME_IF_EXISTS:zoe_test_support> zoe_internal PkgConfig::ZOE_CMOCKA)
  add_dependencies(${target} retain_drivers)
  zoe_register_test(${name} ${ARGN} COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${target}>)
endfunction()

# zoe_add_script_test(NAME [COMMAND words] [options])
# By default it runs NAME_test.sh with bash.
function(zoe_add_script_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;DISPLAY" "TIMEOUT" "COMMAND;DEPENDS;ARGS;ENV")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME area)
  set(default)
  if(NOT arg_COMMAND)
    set(default COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh)
  endif()
  add_custom_target(${area}_${name}_test)
  add_dependencies(${area}_${name}_test retain_drivers ${arg_DEPENDS})
  zoe_register_test(${name} ${ARGN} ${default})
endfunction()

# zoe_add_test_program(TARGET [PLUGIN] [SOURCES files] [LIBRARIES targets] [DEPENDS targets])
# A program for tests to run, bin/TARGET, by default from TARGET.c. A PLUGIN is lib/libTARGET.so.
function(zoe_add_test_program target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PLUGIN" "" "SOURCES;LIBRARIES;DEPENDS")
  if(NOT arg_SOURCES)
    set(arg_SOURCES ${target}.c)
  endif()
  if(arg_PLUGIN)
    add_library(${target} SHARED ${arg_SOURCES})
    set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET default)
  else()
    add_executable(${target} ${arg_SOURCES})
  endif()
  zoe_prepare_test_target(${target} LIBRARIES ${arg_LIBRARIES} Threads::Threads
    DEPENDS ${arg_DEPENDS})
endfunction()

# The zoe command. zoe_tool takes the C files of every directory that has no CMakeLists.txt. A directory
# that has one adds its own sources and libraries to zoe_tool, and may call zoe_add_command.
pkg_check_modules(ZOE_TOOL_LIBRARIES IMPORTED_TARGET GLOBAL yajl zlib)
if(NOT ZOE_TOOL_LIBRARIES_FOUND)
  message(FATAL_ERROR "The zoe command needs yajl and zlib (libyajl-dev and zlib1g-dev). "
    "Install them, or build the libraries alone with -DZOE_BUILD_TOOL=OFF.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources main.c)
file(GLOB_RECURSE lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(list ${lists})
  cmake_path(GET list PARENT_PATH directory)
  list(FILTER sources EXCLUDE REGEX ^${directory}/)
endforeach()
add_library(zoe_tool STATIC ${sources})
target_link_libraries(zoe_tool PUBLIC
  $<TARGET_NAME_IF_EXISTS:zoe_capture> zoe_internal PkgConfig::ZOE_TOOL_LIBRARIES resolv)

# Lists zoe_command_NAME. Each cli/commands/NAME.c is listed already.
function(zoe_add_command name)
  set_property(TARGET zoe_tool APPEND PROPERTY ZOE_COMMANDS "ZOE_COMMAND(${name})")
endfunction()

file(GLOB commands CONFIGURE_DEPENDS cli/commands/*.c)
foreach(command ${commands})
  cmake_path(GET command STEM name)
  zoe_add_command(${name})
endforeach()
file(GENERATE OUTPUT commands.inc CONTENT "$<JOIN:$<TARGET_PROPERTY:zoe_tool,ZOE_COMMANDS>,\n>\n")

add_executable(zoe main.c)
target_include_directories(zoe PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(zoe PRIVATE zoe_tool)
install(TARGETS zoe)

# The launcher finds the libraries that it injects relative to the zoe executable.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(record/linux/libraries.c PROPERTIES
  COMPILE_DEFINITIONS ZOE_LIBRARIES_FROM_BIN="${libraries}")

# The settings that all of the project's own targets share.
if(PROJECT_IS_TOP_LEVEL)
  # The same on every system and in the build directory, so that zoe finds its libraries in ../lib.
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "Zoetrope needs GCC 16 or Clang 22, and CMAKE_C_COMPILER is "
    "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}. Set CC, and use a new build directory.")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# For libraries in lib, programs in bin, and libraries one directory below lib.
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../${CMAKE_INSTALL_LIBDIR} $ORIGIN/..)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the build tree's search path with empty entries, and each of those means the
# current directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
# DT_RUNPATH, which LD_LIBRARY_PATH can override. Some linkers write DT_RPATH by default.
add_link_options(LINKER:--enable-new-dtags)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
elseif(NOT CMAKE_LIBRARY_OUTPUT_DIRECTORY)
  # The libraries find each other through $ORIGIN.
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
endif()

# The hooks of -finstrument-functions must not call themselves, whatever a parent project sets.
set(instrumenting "-finstrument-functions(-after-inlining)?")
string(REGEX REPLACE "${instrumenting}( |$)" "" CMAKE_C_FLAGS "${CMAKE_C_FLAGS}")
get_directory_property(inherited COMPILE_OPTIONS)
list(FILTER inherited EXCLUDE REGEX "^${instrumenting}$")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited}")

set(ZOE_C_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
  -Wmissing-prototypes -Wvla -Wno-missing-field-initializers $<$<BOOL:${ZOE_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${ZOE_C_WARNINGS}>")
add_compile_definitions(_GNU_SOURCE)
if(NOT ZOE_SHARED)
  add_compile_definitions(ZOE_BUILDING_STATIC)
endif()
add_compile_definitions($<$<CONFIG:Debug>:ZOE_ASSERTIONS>)
if(ZOE_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${ZOE_SANITIZE};-fno-sanitize-recover=all>")
  add_compile_definitions(ZOE_SANITIZED ZOE_ASSERTIONS)
  add_link_options(-fsanitize=${ZOE_SANITIZE})
endif()
if(ZOE_SANITIZE MATCHES fuzzer)
  # Watching each comparison takes a third of the time, and the fuzzers make extreme numbers anyway.
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fno-sanitize-coverage=trace-cmp>)
endif()

# Code that is not a library of its own. It includes by path from the root: "core/base/map.h".
function(zoe_add_internal target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
endfunction()

# A library that users link as zoe::NAME: libzoe for core, and libzoe-NAME for the others.
function(zoe_add_library name)
  set(target zoe_${name})
  if(ZOE_SHARED)
    add_library(${target} SHARED ${ARGN})
    # Its threads and callbacks outlive a plugin that was its only user.
    target_link_options(${target} PRIVATE -Wl,-z,nodelete)
  else()
    add_library(${target} STATIC ${ARGN})
  endif()
  target_link_libraries(${target} PRIVATE zoe_internal)
  add_library(zoe::${name} ALIAS ${target})
  string(REPLACE "-core" "" file_name zoe-${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME ${file_name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_property(GLOBAL APPEND PROPERTY ZOE_LIBRARIES ${name})
endfunction()

# For a shared library that is preloaded. Whatever it needs joins the program's global scope, and
# takes precedence over the definitions of the program's plugins.
function(zoe_minimize_dependencies target)
  target_link_options(${target} PRIVATE -static-libgcc LINKER:--as-needed)
endfunction()

# Adds each directory inside `parent` that has a CMakeLists.txt, `support` first. It searches inside
# those that have none.
function(zoe_add_subdirectories parent)
  file(GLOB first CONFIGURE_DEPENDS LIST_DIRECTORIES true ${parent}/support)
  file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true ${parent}/*)
  list(PREPEND entries ${first})
  list(REMOVE_DUPLICATES entries)
  foreach(entry ${entries})
    if(EXISTS ${entry}/CMakeLists.txt)
      add_subdirectory(${entry})
    elseif(IS_DIRECTORY ${entry})
      zoe_add_subdirectories(${entry})
    endif()
  endforeach()
endfunction()

# Adds each directory, if it has a CMakeLists.txt, and then the directories inside it.
function(zoe_add_components)
  foreach(component ${ARGN})
    file(GLOB own CONFIGURE_DEPENDS ${component}/CMakeLists.txt)
    if(own)
      add_subdirectory(${component})
    endif()
    zoe_add_subdirectories(${component})
  endforeach()
endfunction()

# Sets `variable` to the C files of the given directories.
function(zoe_sources variable)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

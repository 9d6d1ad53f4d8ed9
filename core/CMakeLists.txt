pkg_check_modules(ZOE_ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd>=1.4)

# The modules that hold no profiler state. Every other component may link them.
zoe_sources(stateless base os os/linux format encoder queue frames statistics file)
# The recorder runs these over the queue of a program that died.
set(queue_reading drain/calibration.c drain/recovery.c drain/queue_reader.c)
list(TRANSFORM queue_reading PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
if(ZOE_SHARED)
  # A process needs one allocator and one log sink, so the other libraries import libzoe's.
  set(singletons os/linux/allocator.c os/log_sink.c)
  list(TRANSFORM singletons PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM stateless ${singletons})
endif()
add_library(zoe_internal STATIC ${stateless} ${queue_reading})
target_include_directories(zoe_internal PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Wrappers call it before a sanitizer is initialized.
set_source_files_properties(os/linux/error_state.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)

# Shared libraries get a hidden copy of zstd, so that neither they nor the program can be bound to
# the other's version.
if(ZOE_SHARED)
  list(GET ZOE_ZSTD_LINK_LIBRARIES 0 zstd_library)
  cmake_path(GET zstd_library PARENT_PATH zstd_directory)
  find_library(ZOE_ZSTD_ARCHIVE libzstd.a PATHS ${zstd_directory}
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
endif()
if(ZOE_SHARED AND ZOE_ZSTD_ARCHIVE)
  include(CheckSourceCompiles)
  block()
    set(CMAKE_REQUIRED_FLAGS -fPIC)
    set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,libzstd.a,-z,text,-u,ZSTD_compress2
      LINKER:-u,ZSTD_decompressDCtx)
    set(CMAKE_REQUIRED_LIBRARIES ${ZOE_ZSTD_ARCHIVE})
    check_source_compiles(C "int main(void) { return 0; }" ZOE_ZSTD_ARCHIVE_IS_PIC)
  endblock()
endif()
if(ZOE_SHARED AND ZOE_ZSTD_ARCHIVE_IS_PIC)
  target_include_directories(zoe_internal SYSTEM PUBLIC ${ZOE_ZSTD_INCLUDE_DIRS})
  target_compile_definitions(zoe_internal PRIVATE ZOE_HIDDEN_ZSTD)
  target_link_libraries(zoe_internal PUBLIC ${ZOE_ZSTD_ARCHIVE})
  target_link_options(zoe_internal INTERFACE LINKER:--exclude-libs,libzstd.a)
else()
  if(ZOE_SHARED)
    message(STATUS "zoe: there is no position-independent libzstd.a, so the libraries share zstd's "
      "symbols with the profiled program")
  endif()
  target_link_libraries(zoe_internal PUBLIC PkgConfig::ZOE_ZSTD)
endif()
target_link_libraries(zoe_internal PUBLIC Threads::Threads m)

zoe_sources(stateful client gpu drain server live)
list(REMOVE_ITEM stateful ${queue_reading})
zoe_add_library(core ${stateful} ${singletons})
if(ZOE_SHARED)
  # An executable, such as zoe, need not load libzoe, so it gets a hidden copy.
  add_library(zoe_singletons STATIC ${singletons})
  target_compile_definitions(zoe_singletons PRIVATE ZOE_BUILDING_STATIC)
  target_link_libraries(zoe_singletons PRIVATE zoe_internal)
  target_link_libraries(zoe_internal INTERFACE
    $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:zoe_singletons>)

  zoe_minimize_dependencies(zoe_core)
  # Binding at load keeps the resolver, which takes 3 KiB of stack, off the small stacks of fibers
  # and signal handlers.
  target_link_options(zoe_core PRIVATE LINKER:-z,now)
endif()

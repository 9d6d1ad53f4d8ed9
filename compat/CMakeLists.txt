# Tracy's names are installed in directories of their own, so they never shadow a real Tracy.
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/zoe-tracy)
zoe_add_library(tracy events.c gpu.c threads.c zones.c)
target_include_directories(zoe_tracy PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}/include/tracy>"
  $<INSTALL_INTERFACE:${headers}> $<INSTALL_INTERFACE:${headers}/tracy>)
target_compile_definitions(zoe_tracy PUBLIC TRACY_ENABLE)
# The ABI has parameters that this implementation ignores.
target_compile_options(zoe_tracy PRIVATE -Wno-unused-parameter)
target_link_libraries(zoe_tracy PUBLIC zoe::core)
if(TARGET zoe::thumbnails)
  target_link_libraries(zoe_tracy PRIVATE zoe::thumbnails)
  target_compile_definitions(zoe_tracy PRIVATE ZOE_HAS_THUMBNAILS)
endif()
set_target_properties(zoe_tracy PROPERTIES ZOE_PKG_CONFIG_CFLAGS
  " -I\${includedir}/zoe-tracy -I\${includedir}/zoe-tracy/tracy -DTRACY_ENABLE")
install(DIRECTORY include/ DESTINATION ${headers})

if(ZOE_SHARED)
  zoe_minimize_dependencies(zoe_tracy)
  # For programs and bindings that load Tracy's library by name.
  set(links ${PROJECT_BINARY_DIR}/lib/zoe-tracy)
  file(MAKE_DIRECTORY ${links})
  foreach(suffix so so.0.13.0 so.0.13.1)
    file(CREATE_LINK ../libzoe-tracy.so.${PROJECT_VERSION_MAJOR} ${links}/libTracyClient.${suffix}
      SYMBOLIC)
  endforeach()
  install(DIRECTORY ${links} TYPE LIB)
endif()

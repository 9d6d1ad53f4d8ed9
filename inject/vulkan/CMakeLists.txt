if(NOT (TARGET zoe::vulkan AND TARGET zoe::overlay AND ZOE_GLSLANG))
  message(STATUS "zoe: leaving out the Vulkan layer, which needs zoe::vulkan and the overlay")
  return()
endif()

add_library(zoe_inject_vulkan MODULE calls.c commands.c loader.c overlay.c)
set_target_properties(zoe_inject_vulkan PROPERTIES OUTPUT_NAME zoe-inject-vulkan
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(zoe_inject_vulkan PRIVATE zoe_vulkan_tracker zoe::overlay zoe_internal)
# The loader unloads a layer with each instance, but the profiler keeps its callbacks.
target_link_options(zoe_inject_vulkan PRIVATE
  LINKER:-z,nodelete,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

set(manifest VK_LAYER_ZOE_profiler.json)
if(PROJECT_IS_TOP_LEVEL)
  configure_file(${manifest} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/zoe/vulkan/${manifest} COPYONLY)
endif()
install(TARGETS zoe_inject_vulkan DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(FILES ${manifest} DESTINATION ${CMAKE_INSTALL_LIBDIR}/zoe/vulkan)

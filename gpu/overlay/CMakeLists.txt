find_path(ZOE_SPLEEN_DIR spleen-8x16.psfu.gz
  PATHS /usr/share/consolefonts /usr/share/kbd/consolefonts /usr/lib/kbd/consolefonts
  DOC "The directory of the Spleen console fonts" NO_CMAKE_FIND_ROOT_PATH)
if(NOT ZOE_SPLEEN_DIR)
  message(STATUS "zoe: leaving out the overlay, which needs the Spleen console fonts")
  return()
endif()

add_library(zoe_overlay_font STATIC font.c)
target_link_libraries(zoe_overlay_font PRIVATE zoe_internal)
foreach(size 6x12 8x16 12x24 16x32)
  set(compressed_font ${ZOE_SPLEEN_DIR}/spleen-${size}.psfu.gz)
  add_custom_command(OUTPUT ${size}.psf COMMAND gzip -dc ${compressed_font} > ${size}.psf
    DEPENDS ${compressed_font})
  zoe_embed_file(zoe_overlay_font spleen_${size} ${CMAKE_CURRENT_BINARY_DIR}/${size}.psf)
endforeach()
# The font's licence asks that binaries come with its notice.
install(FILES /usr/share/doc/fonts-spleen/copyright TYPE DOC RENAME LICENSE.spleen OPTIONAL)

zoe_add_library(overlay canvas.c dashboard.c labels.c overlay.c snapshot.c settings.c timeline.c)
target_link_libraries(zoe_overlay PUBLIC zoe::core PRIVATE zoe_overlay_font)

find_path(ZOE_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
if(ZOE_VULKAN_INCLUDE_DIR AND ZOE_GLSLANG)
  target_sources(zoe_overlay PRIVATE vulkan/renderer.c vulkan/pipeline.c)
  target_include_directories(zoe_overlay SYSTEM PRIVATE ${ZOE_VULKAN_INCLUDE_DIR})
  zoe_embed_shaders(zoe_overlay overlay/overlay.vert overlay/overlay.frag)
else()
  message(STATUS "zoe: leaving out the overlay's Vulkan renderer, which needs Vulkan and glslang")
endif()

zoe_add_subdirectories(.)

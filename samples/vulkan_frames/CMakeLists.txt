pkg_check_modules(SAMPLE_VULKAN IMPORTED_TARGET vulkan)
if(NOT (SAMPLE_VULKAN_FOUND AND ZOE_GLSLANG AND TARGET zoe::vulkan AND TARGET sample_controls))
  message(STATUS "zoe: leaving out vulkan_frames, which needs GLFW, Vulkan and the overlay")
  return()
endif()

add_executable(vulkan_frames main.c device.c pipelines.c scene.c screen.c)
target_link_libraries(vulkan_frames PRIVATE zoe::vulkan sample_controls PkgConfig::SAMPLE_VULKAN)
zoe_embed_shaders(vulkan_frames scene/screen.vert scene/sky.frag scene/landscape.frag
  scene/fireflies.comp scene/firefly.vert scene/bird.vert scene/sprite.frag)

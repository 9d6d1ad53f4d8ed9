if(TARGET zoe::overlay AND ZOE_VULKAN_INCLUDE_DIR AND ZOE_GLSLANG)
  zoe_add_benchmark(overlay SOURCES overlay_bench.c ../../gpu/overlay/null_driver.c LIBRARIES zoe::overlay)
endif()

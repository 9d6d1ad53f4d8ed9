# A preload with a sanitizer would precede the sanitizer's runtime.
if(TARGET vulkan_windows_program AND NOT ZOE_SANITIZE)
  zoe_add_test_program(host_allocator PLUGIN LIBRARIES zoe::core)
  zoe_add_test(allocator DISPLAY
    DEPENDS zoe_inject_vulkan vulkan_windows_program layer_above layer_below host_allocator)
endif()

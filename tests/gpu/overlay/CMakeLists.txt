if(NOT TARGET zoe::overlay)
  return()
endif()
set(frame_sources synthetic_frames.c ../../core/gpu/fake_clock.c)

zoe_add_test(layout SOURCES layout_test.c ${frame_sources} LIBRARIES zoe::overlay zoe_overlay_font)
zoe_add_script_test(imgui DEPENDS zoe_overlay)

pkg_check_modules(TEST_OVERLAY_VULKAN IMPORTED_TARGET vulkan)
if(TEST_OVERLAY_VULKAN_FOUND AND ZOE_GLSLANG)
  zoe_add_test(cost SOURCES cost_test.c null_driver.c ${frame_sources} LIBRARIES zoe::overlay)
  zoe_add_test(vulkan GPU SOURCES vulkan_test.c screenshot.c vulkan_screenshot.c ${frame_sources}
    LIBRARIES zoe::overlay PkgConfig::TEST_OVERLAY_VULKAN)

  pkg_check_modules(TEST_OVERLAY_EGL IMPORTED_TARGET egl opengl)
  if(TEST_OVERLAY_EGL_FOUND AND TARGET zoe::opengl)
    zoe_add_test(opengl GPU
      SOURCES opengl_test.c opengl_screenshot.c screenshot.c vulkan_screenshot.c
        ../opengl/context.c ${frame_sources}
      LIBRARIES zoe::overlay PkgConfig::TEST_OVERLAY_VULKAN PkgConfig::TEST_OVERLAY_EGL)
  endif()
endif()

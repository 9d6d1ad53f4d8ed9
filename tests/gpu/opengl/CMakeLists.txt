pkg_check_modules(TEST_EGL IMPORTED_TARGET GLOBAL egl opengl)
if(NOT (TARGET zoe::opengl AND TEST_EGL_FOUND))
  message(STATUS "zoe: leaving out the OpenGL tests, which need zoe::opengl and EGL")
  return()
endif()

zoe_add_test(fake SOURCES fake_test.c fake_gl.c ../../core/gpu/fake_clock.c LIBRARIES zoe::opengl)
zoe_add_test(driver GPU SOURCES driver_test.c context.c LIBRARIES zoe::opengl PkgConfig::TEST_EGL)

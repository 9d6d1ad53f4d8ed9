pkg_check_modules(TEST_PRELOAD_GL IMPORTED_TARGET egl glx opengl)
pkg_check_modules(TEST_PRELOAD_X11 IMPORTED_TARGET x11 xext)
if(NOT (TARGET zoe_inject_opengl AND TEST_PRELOAD_GL_FOUND AND TEST_PRELOAD_X11_FOUND))
  message(STATUS "zoe: leaving out the tests of the OpenGL preload, which need it, EGL, GLX and Xlib")
  return()
endif()

zoe_add_test_program(preload_program SOURCES program.c ../../gpu/opengl/context.c
  LIBRARIES PkgConfig::TEST_PRELOAD_GL ${CMAKE_DL_LIBS})
zoe_add_test_program(preload_glx_program SOURCES glx_program.c
  LIBRARIES PkgConfig::TEST_PRELOAD_GL PkgConfig::TEST_PRELOAD_X11)
zoe_add_test_program(preload_windows_program SOURCES windows_program.c
  LIBRARIES PkgConfig::TEST_PRELOAD_GL PkgConfig::TEST_PRELOAD_X11)
zoe_add_test(windows DISPLAY SOURCES windows_test.c recorded.c
  DEPENDS zoe zoe_inject_opengl preload_program preload_windows_program)
zoe_add_test_program(preload_names_program SOURCES names_program.c ../../gpu/opengl/context.c
  LIBRARIES PkgConfig::TEST_PRELOAD_GL)
zoe_add_test(names GPU DEPENDS zoe zoe_inject_opengl preload_names_program)
zoe_add_test_program(damage_spy PLUGIN)
zoe_add_test_program(errno_spy PLUGIN)
target_compile_options(errno_spy PRIVATE -fno-sanitize=all)
zoe_add_test(calls DISPLAY SOURCES calls_test.c recorded.c
  DEPENDS zoe zoe_inject_opengl preload_program preload_glx_program damage_spy errno_spy)
if(TARGET opengl_frames)
  add_dependencies(preload_calls_test opengl_frames)
endif()

# A tracker with a sanitizer cannot be loaded into programs that were built without it.
if(NOT ZOE_SANITIZE)
  zoe_add_test_program(swap_limit PLUGIN LIBRARIES ${CMAKE_DL_LIBS})
  zoe_add_test_program(swap_spy PLUGIN LIBRARIES ${CMAKE_DL_LIBS})
  zoe_add_test(debian DISPLAY SOURCES debian_test.c recorded.c screenshot.c
    LIBRARIES PkgConfig::TEST_PRELOAD_X11
    DEPENDS zoe zoe_inject_opengl swap_limit swap_spy)

  # Each way in which a module can be bound to OpenGL.
  foreach(kind lazy bound constructor)
    zoe_add_test_program(renderer_${kind} PLUGIN SOURCES renderer.c
      LIBRARIES PkgConfig::TEST_PRELOAD_GL)
  endforeach()
  target_link_options(renderer_lazy PRIVATE LINKER:-z,lazy)
  target_compile_options(renderer_bound PRIVATE -fno-plt)
  target_link_options(renderer_bound PRIVATE LINKER:-z,now,-z,relro)
  target_compile_definitions(renderer_constructor PRIVATE RUN_IN_CONSTRUCTOR)
  zoe_add_test_program(colliding_symbols PLUGIN)
  zoe_add_test_program(colliding_symbols_plugin PLUGIN SOURCES colliding_symbols.c)
  set_target_properties(colliding_symbols_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY plugins)
  zoe_add_test_program(standalone_driver PLUGIN)
  target_link_options(standalone_driver PRIVATE LINKER:--hash-style=sysv,-z,noseparate-code)
  zoe_add_test_program(plugin_host LIBRARIES ${CMAKE_DL_LIBS})
  zoe_add_test_program(symbols_program LIBRARIES colliding_symbols ${CMAKE_DL_LIBS})
  target_link_options(symbols_program PRIVATE LINKER:-rpath,${CMAKE_CURRENT_BINARY_DIR}/plugins)
  zoe_add_test(binding GPU SOURCES binding_test.c recorded.c
    DEPENDS zoe zoe_inject_opengl zoe_inject_malloc renderer_lazy renderer_bound
      renderer_constructor colliding_symbols_plugin standalone_driver plugin_host symbols_program)
endif()

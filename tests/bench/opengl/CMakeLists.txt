pkg_check_modules(BENCH_EGL IMPORTED_TARGET egl opengl)
if(TARGET zoe::opengl AND BENCH_EGL_FOUND)
  zoe_add_benchmark(opengl GPU SOURCES opengl_bench.c ../../gpu/opengl/context.c
    LIBRARIES zoe::opengl PkgConfig::BENCH_EGL)
endif()

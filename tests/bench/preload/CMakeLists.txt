pkg_check_modules(BENCH_PRELOAD_EGL IMPORTED_TARGET egl opengl)
if(TARGET zoe_inject_opengl AND BENCH_PRELOAD_EGL_FOUND)
  zoe_add_benchmark(opengl_preload GPU SOURCES preload_bench.c ../../gpu/opengl/context.c
    LIBRARIES PkgConfig::BENCH_PRELOAD_EGL DEPENDS zoe zoe_inject_opengl)
endif()

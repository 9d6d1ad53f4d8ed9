/* The preload in Debian's own programs. glxgears and es2gears link their swap; glmark2 finds
 * everything through dlsym, and makes a context for each scene. */
#include <stdlib.h>

#include "recorded.h"
#include "screenshot.h"

/* libswap_limit.so comes first, so that it exits between frames. */
#define SWAP_LIMIT_PRELOADS \
    TEST_LIB_DIR "/libswap_limit.so:" TEST_LIB_DIR "/libzoe-inject-opengl.so"
#define WITHOUT_EXTENSIONS "-GL_ARB_draw_buffers_blend -GL_ARB_viewport_array -GL_ARB_clip_control"

static void check_gears(const char *program, const char *swap, const char *api, bool overlay) {
    skip_unless_installed(program);
    setenv("LD_PRELOAD", SWAP_LIMIT_PRELOADS, true);
    zoe_test_capture *capture =
        overlay ? RECORD_INJECTED("--overlay", "--", program) : RECORD_INJECTED("--", program);
    unsetenv("LD_PRELOAD");
    assert_frames(capture, 50, swap);
    assert_int_equal(capture->spans.count, 50);
    assert_string_equal(capture->spans.items[0].api, api);
    zoe_test_free(capture);
}

static void glxgears_is_recorded(void **state) {
    (void)state;
    check_gears("glxgears", "glXSwapBuffers", "OpenGL", false);
    check_gears("glxgears", "glXSwapBuffers", "OpenGL", true);
}

static void es2gears_is_recorded(void **state) {
    (void)state;
    check_gears("es2gears_x11", "eglSwapBuffers", "OpenGL ES", false);
    check_gears("es2gears_x11", "eglSwapBuffers", "OpenGL ES", true);
}

/* Each version has different state and timer queries, and rejects queries for any other. */
static void older_gl_versions_are_recorded(void **state) {
    (void)state;
    static const char *const versions[][3] = {{"3.3COMPAT", "3.0", WITHOUT_EXTENSIONS},
                                              {"3.3COMPAT", "3.0", ""},
                                              {"4.1COMPAT", "3.1", ""}};
    for (size_t i = 0; i < ZOE_COUNT_OF(versions); i++) {
        setenv("MESA_GL_VERSION_OVERRIDE", versions[i][0], true);
        setenv("MESA_GLES_VERSION_OVERRIDE", versions[i][1], true);
        setenv("MESA_EXTENSION_OVERRIDE", versions[i][2], true);
        check_gears("glxgears", "glXSwapBuffers", "OpenGL", true);
        check_gears("es2gears_x11", "eglSwapBuffers", "OpenGL ES", true);
    }
    setenv("MESA_GL_VERSION_OVERRIDE", "2.1", true);
    setenv("MESA_GLES_VERSION_OVERRIDE", "2.0", true);
    check_gears("glxgears", "glXSwapBuffers", "OpenGL", false);
    check_gears("es2gears_x11", "eglSwapBuffers", "OpenGL ES", false);
}

static int clear_mesa_overrides(void **state) {
    (void)state;
    return unsetenv("MESA_GL_VERSION_OVERRIDE") | unsetenv("MESA_GLES_VERSION_OVERRIDE") |
           unsetenv("MESA_EXTENSION_OVERRIDE");
}

static void glmark2_is_recorded(void **state) {
    (void)state;
    skip_unless_installed("glmark2");
    zoe_test_capture *capture =
        RECORD_INJECTED("--overlay", "--", "glmark2", "--size=400x300", "-b", "build:nframes=30",
                        "-b", "desktop:nframes=10", "-b", "shadow:nframes=20");
    assert_frames(capture, 60, "glXSwapBuffers");
    /* The number of programs depends on glmark2's version. Each has two shaders. */
    size_t link_count = zoe_test_count_zones(capture, "glLinkProgram");
    assert_true(link_count >= 3);
    assert_int_equal(zoe_test_count_zones(capture, "glCompileShader"), 2 * link_count);
    zoe_test_free(capture);
}

static void a_preload_that_wraps_dlsym_intercepts_every_swap(void **state) {
    (void)state;
    skip_unless_installed("glmark2");
    setenv("LD_PRELOAD", TEST_LIB_DIR "/libswap_spy.so", true);
    zoe_test_capture *capture =
        RECORD_INJECTED("--", "glmark2", "--size=200x200", "-b", "build:nframes=12");
    unsetenv("LD_PRELOAD");
    assert_frames(capture, 12, "glXSwapBuffers");
    zoe_test_free(capture);
    size_t swap_count = 0;
    free(zoe_test_read_file("swaps", &swap_count));
    assert_int_equal(swap_count, 12);
}

static void the_overlay_is_on_screen(void **state) {
    (void)state;
    static const char *const programs[] = {"glxgears", "es2gears_x11", "glmark2"};
    for (size_t i = 0; i < ZOE_COUNT_OF(programs); i++) {
        assert_overlay_on_screen(programs[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(glxgears_is_recorded),
        cmocka_unit_test(es2gears_is_recorded),
        cmocka_unit_test_teardown(older_gl_versions_are_recorded, clear_mesa_overrides),
        cmocka_unit_test(glmark2_is_recorded),
        cmocka_unit_test(a_preload_that_wraps_dlsym_intercepts_every_swap),
        cmocka_unit_test(the_overlay_is_on_screen),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

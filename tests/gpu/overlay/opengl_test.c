#include "tests/environment/cmocka.h"

#include <stdlib.h>
#include <string.h>
#include <zoe/overlay_opengl.h>

#include "core/base/array.h"
#include "screenshot.h"
#include "synthetic_frames.h"
#include "tests/gpu/opengl/context.h"

#define WIDTH 1280
#define HEIGHT 720
#define ALPHA_TEST 0x0BC0

static const zoe_overlay_settings synthetic_settings = {.budget_ns = SYNTHETIC_BUDGET_NS};

static void vulkan_and_opengl_draw_the_same_compact_form(void **state) {
    (void)state;
    for (int kind = 0; kind < 4; kind++) {
        screenshot_desc desc = {WIDTH, HEIGHT, synthetic_settings, .is_srgb = kind & 1,
                                .is_multisampled = kind & 2};
        screenshot vulkan = draw_with_vulkan(&desc);
        for (int is_gles = 0; is_gles < 2; is_gles++) {
            desc.is_gles = is_gles;
            screenshot image = draw_with_opengl(&desc);
            assert_shows_synthetic_frames(image);
            assert_in_range(compute_max_difference(vulkan, image), 0, 1);
        }
        free(vulkan.pixels);
    }
}

static void vulkan_and_opengl_draw_the_same_detailed_and_worst_forms(void **state) {
    (void)state;
    const screenshot_desc descs[] = {
        {1921, 1079, {ZOE_OVERLAY_DETAILED, ZOE_OVERLAY_BOTTOM_RIGHT, 1.3f, 0.6f}},
        {640, 480, {ZOE_OVERLAY_WORST, ZOE_OVERLAY_TOP_RIGHT}, .is_gles = true},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(descs); i++) {
        screenshot vulkan = draw_with_vulkan(&descs[i]);
        assert_in_range(compute_max_difference(vulkan, draw_with_opengl(&descs[i])), 0, 1);
        free(vulkan.pixels);
    }
}

static void bind_white_target(GLenum format) {
    test_gl_create_target(format, WIDTH, HEIGHT, 0);
    glClearColor(1, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

static void destroy_and_check_errors(const test_gl *context, zoe_gl_overlay *overlay) {
    zoe_gl_overlay_destroy(overlay);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_int_equal(test_gl_count_debug_errors(), 0);
    test_gl_close(context);
}

static void assert_target_shows_synthetic_frames(GLenum format) {
    screenshot image = read_opengl_target(format, WIDTH, HEIGHT);
    assert_shows_synthetic_frames(image);
    free(image.pixels);
}

static void colors_match_the_target_encoding(void **state) {
    (void)state;
    test_gl context = test_gl_open(TEST_GL_CORE);
    zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
    /* With GL_FRAMEBUFFER_SRGB disabled, an sRGB target stores values unconverted. */
    bind_white_target(GL_SRGB8_ALPHA8);
    zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, &synthetic_settings);
    assert_target_shows_synthetic_frames(GL_SRGB8_ALPHA8);

    bind_white_target(GL_RGBA16F);
    zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, &synthetic_settings);
    glEnable(GL_FRAMEBUFFER_SRGB);
    assert_target_shows_synthetic_frames(GL_SRGB8_ALPHA8);
    destroy_and_check_errors(&context, overlay);
}

/* clang-format off */
static const GLenum capabilities[] = {
    GL_CULL_FACE, GL_DEPTH_TEST, GL_STENCIL_TEST, GL_SCISSOR_TEST, GL_RASTERIZER_DISCARD,
    GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SAMPLE_COVERAGE, GL_SAMPLE_MASK, GL_CLIP_DISTANCE0,
    GL_CLIP_DISTANCE7};
static const GLenum desktop_capabilities[] = {
    GL_COLOR_LOGIC_OP, GL_POLYGON_SMOOTH, GL_PRIMITIVE_RESTART};
static const GLenum values[] = {
    GL_CURRENT_PROGRAM, GL_VERTEX_ARRAY_BINDING, GL_ARRAY_BUFFER_BINDING,
    GL_ELEMENT_ARRAY_BUFFER_BINDING, GL_PIXEL_UNPACK_BUFFER_BINDING, GL_DRAW_FRAMEBUFFER_BINDING,
    GL_ACTIVE_TEXTURE, GL_VIEWPORT, GL_SCISSOR_BOX, GL_BLEND, GL_BLEND_EQUATION_RGB,
    GL_BLEND_EQUATION_ALPHA, GL_BLEND_SRC_RGB, GL_BLEND_DST_RGB, GL_BLEND_SRC_ALPHA,
    GL_BLEND_DST_ALPHA, GL_COLOR_WRITEMASK, GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH,
    GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS};
/* clang-format on */

typedef struct gl_state {
    GLint values[64][4];
    size_t count;
} gl_state;

static void read_values(gl_state *state, const GLenum *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        glGetIntegerv(names[i], state->values[state->count++]);
    }
}

static gl_state capture_gl_state(test_gl_api api) {
    gl_state state = {0};
    read_values(&state, values, ZOE_COUNT_OF(values));
    for (size_t i = 0; i < ZOE_COUNT_OF(capabilities); i++) {
        state.values[state.count++][0] = glIsEnabled(capabilities[i]);
    }
    glActiveTexture(GL_TEXTURE0);
    read_values(&state, (GLenum[]){GL_TEXTURE_BINDING_2D, GL_SAMPLER_BINDING}, 2);
    glActiveTexture(GL_TEXTURE3);
    glGetIntegeri_v(GL_BLEND_DST_RGB, 1, state.values[state.count++]);
    state.values[state.count++][0] = glIsEnabledi(GL_BLEND, 1);
    if (api != TEST_GL_ES) {
        read_values(&state, desktop_capabilities, ZOE_COUNT_OF(desktop_capabilities));
        read_values(&state, (GLenum[]){GL_POLYGON_MODE, GL_CLIP_ORIGIN}, 2);
        glGetIntegeri_v(GL_VIEWPORT, 1, state.values[state.count++]);
    }
    if (api == TEST_GL_COMPATIBILITY) {
        read_values(&state, (GLenum[]){ALPHA_TEST}, 1);
    }
    return state;
}

static void set_capabilities(test_gl_api api, void (*set)(GLenum)) {
    for (size_t i = 0; i < ZOE_COUNT_OF(capabilities); i++) {
        set(capabilities[i]);
    }
    for (size_t i = 0; api != TEST_GL_ES && i < ZOE_COUNT_OF(desktop_capabilities); i++) {
        set(desktop_capabilities[i]);
    }
}

/* Nearly each of these states would corrupt the image if it applied to the overlay. */
static void set_conflicting_state(test_gl_api api) {
    set_capabilities(api, glEnable);
    glCullFace(GL_FRONT_AND_BACK);
    glScissor(1, 2, 3, 4);
    glViewport(5, 6, 7, 8);
    glBlendEquationSeparate(GL_MAX, GL_FUNC_SUBTRACT);
    glBlendFuncSeparate(GL_ZERO, GL_DST_COLOR, GL_SRC_COLOR, GL_DST_ALPHA);
    glBlendFunci(1, GL_ONE, GL_ONE);
    glEnablei(GL_BLEND, 1);
    glColorMask(GL_FALSE, GL_TRUE, GL_FALSE, GL_FALSE);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 8);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, 3);
    glPixelStorei(GL_UNPACK_SKIP_ROWS, 2);
    glPixelStorei(GL_UNPACK_SKIP_PIXELS, 1);
    GLuint names[3];
    glGenBuffers(3, names);
    glBindBuffer(GL_ARRAY_BUFFER, names[0]);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, names[1]);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, names[2]);
    glGenTextures(1, names);
    glBindTexture(GL_TEXTURE_2D, names[0]);
    glGenSamplers(1, names);
    glBindSampler(0, names[0]);
    glActiveTexture(GL_TEXTURE3);
    if (api != TEST_GL_ES) {
        glLogicOp(GL_INVERT);
        glPolygonMode(api == TEST_GL_CORE ? GL_FRONT_AND_BACK : GL_BACK, GL_LINE);
        glViewportIndexedf(1, 9, 10, 11, 12);
        glClipControl(GL_UPPER_LEFT, GL_ZERO_TO_ONE);
    }
    if (api == TEST_GL_COMPATIBILITY) {
        glEnable(ALPHA_TEST);
        ((void (*)(GLenum, GLfloat))eglGetProcAddress("glAlphaFunc"))(GL_NEVER, 0);
    }
}

static void conflicting_state_is_overridden_and_restored(void **state) {
    (void)state;
    for (test_gl_api api = TEST_GL_CORE; api <= TEST_GL_ES; api++) {
        test_gl context = test_gl_open(api);
        test_gl_draw(&context, 1);
        bind_white_target(GL_RGBA8);
        set_conflicting_state(api);
        glDisable(GL_DEBUG_OUTPUT);
        glLineWidth(-1);
        glEnable(GL_DEBUG_OUTPUT);

        gl_state before = capture_gl_state(api);
        zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
        zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, &synthetic_settings);
        gl_state after = capture_gl_state(api);
        assert_memory_equal(before.values, after.values, sizeof before.values);
        assert_int_equal(glGetError(), GL_INVALID_VALUE);

        set_capabilities(api, glDisable);
        assert_target_shows_synthetic_frames(GL_RGBA8);
        destroy_and_check_errors(&context, overlay);
    }
}

static void assert_subroutine_is_preserved(zoe_gl_overlay *overlay) {
    for (GLuint selected = 0; selected < 2; selected++) {
        glUniformSubroutinesuiv(GL_VERTEX_SHADER, 1, &selected);
        zoe_gl_overlay_draw(overlay, 256, 256, nullptr);
        GLuint actual = 2;
        glGetUniformSubroutineuiv(GL_VERTEX_SHADER, 0, &actual);
        assert_int_equal(actual, selected);
    }
}

static void the_bound_program_and_subroutines_are_preserved(void **state) {
    (void)state;
    const char *source = "#version 430\n"
                         "subroutine vec4 get_position();\n"
                         "subroutine(get_position) vec4 near() { return vec4(0); }\n"
                         "subroutine(get_position) vec4 far() { return vec4(1); }\n"
                         "subroutine uniform get_position selected;\n"
                         "out gl_PerVertex { vec4 gl_Position; };\n"
                         "void main() { gl_Position = selected(); }";
    test_gl context = test_gl_open(TEST_GL_CORE);
    zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
    GLuint program = glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &source);
    GLuint pipeline;
    glGenProgramPipelines(1, &pipeline);
    glBindProgramPipeline(pipeline);
    glUseProgramStages(pipeline, GL_VERTEX_SHADER_BIT, program);
    assert_subroutine_is_preserved(overlay);
    glBindProgramPipeline(0);
    glUseProgram(program);
    assert_subroutine_is_preserved(overlay);

    glDeleteProgram(program);
    zoe_gl_overlay_draw(overlay, 256, 256, nullptr);
    assert_true(glIsProgram(program));
    destroy_and_check_errors(&context, overlay);
}

static void active_queries_do_not_count_the_overlay(void **state) {
    (void)state;
    static const GLenum counters[] = {GL_ANY_SAMPLES_PASSED, GL_PRIMITIVES_GENERATED,
                                      GL_SAMPLES_PASSED, GL_VERTICES_SUBMITTED};
    for (test_gl_api api = TEST_GL_CORE; api <= TEST_GL_ES; api++) {
        test_gl context = test_gl_open(api);
        zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
        for (size_t i = 0; i < (api == TEST_GL_ES ? 2 : ZOE_COUNT_OF(counters)); i++) {
            GLuint query;
            glGenQueries(1, &query);
            glBeginQuery(counters[i], query);
            zoe_gl_overlay_draw(overlay, 256, 256, nullptr);
            glEndQuery(counters[i]);
            GLuint count = 1;
            glGetQueryObjectuiv(query, GL_QUERY_RESULT, &count);
            assert_int_equal(count, 0);
        }
        bind_white_target(GL_RGBA8);
        zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, &synthetic_settings);
        assert_target_shows_synthetic_frames(GL_RGBA8);
        destroy_and_check_errors(&context, overlay);
    }
}

/* Above the names that the overlay generates. */
#define UNGENERATED_NAME_COUNT 9000

static void objects_redefined_by_the_program_are_not_modified(void **state) {
    (void)state;
    for (test_gl_api api = TEST_GL_COMPATIBILITY; api <= TEST_GL_ES; api++) {
        test_gl context = test_gl_open(api);
        zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
        zoe_gl_overlay_draw(overlay, 256, 256, nullptr);
        for (GLuint name = 1; name <= UNGENERATED_NAME_COUNT; name++) {
            glBindTexture(GL_TEXTURE_2D, name);
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, "\377abc");
            glBindBuffer(GL_ARRAY_BUFFER, name);
            glBufferData(GL_ARRAY_BUFFER, 4, "abc", GL_STATIC_DRAW);
        }
        bind_white_target(GL_RGBA8);
        zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, &synthetic_settings);
        assert_target_shows_synthetic_frames(GL_RGBA8);
        zoe_gl_overlay_destroy(overlay);
        for (GLuint name = 1; name <= UNGENERATED_NAME_COUNT; name++) {
            GLint width = 0, size = 0;
            glBindTexture(GL_TEXTURE_2D, name);
            glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
            glBindBuffer(GL_ARRAY_BUFFER, name);
            glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size);
            assert_true(width == 1 && size == 4);
        }
        destroy_and_check_errors(&context, nullptr);
    }
}

static GLint third_buffer_in_draw;

static void spy_on_draw(GLenum mode, GLsizei count, GLenum type, const void *indices) {
    glGetIntegerv(GL_DRAW_BUFFER2, &third_buffer_in_draw);
    glDrawElements(mode, count, type, indices);
}

static zoe_gl_function load_with_spy(const char *name) {
    return strcmp(name, "glDrawElements") == 0 ? (zoe_gl_function)spy_on_draw
                                               : eglGetProcAddress(name);
}

/* Draw buffers that the shader does not write get undefined values, though Mesa preserves them. */
static void only_the_first_draw_buffer_is_drawn_into(void **state) {
    (void)state;
    for (test_gl_api api = TEST_GL_CORE; api <= TEST_GL_ES; api++) {
        test_gl context = test_gl_open(api);
        zoe_gl_overlay *overlay = zoe_gl_overlay_create(load_with_spy);
        bind_white_target(GL_RGBA8);
        glDrawBuffers(3, (GLenum[]){GL_COLOR_ATTACHMENT0, GL_NONE, GL_COLOR_ATTACHMENT2});
        zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, &synthetic_settings);
        assert_int_equal(third_buffer_in_draw, GL_NONE);
        GLint buffer_after_draw = GL_NONE;
        glGetIntegerv(GL_DRAW_BUFFER2, &buffer_after_draw);
        assert_int_equal(buffer_after_draw, GL_COLOR_ATTACHMENT2);
        assert_target_shows_synthetic_frames(GL_RGBA8);
        destroy_and_check_errors(&context, overlay);
    }
}

static void a_missing_context_or_target_raises_no_error(void **state) {
    (void)state;
    assert_null(zoe_gl_overlay_create(nullptr));
    assert_null(zoe_gl_overlay_create(eglGetProcAddress));
    zoe_gl_overlay_draw(nullptr, WIDTH, HEIGHT, nullptr);
    zoe_gl_overlay_destroy(nullptr);
    for (test_gl_api api = TEST_GL_CORE; api <= TEST_GL_ES; api++) {
        test_gl context = test_gl_open(api);
        zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
        zoe_gl_overlay_draw(overlay, 0, 0, nullptr);
        glDrawBuffers(1, &(GLenum){GL_NONE});
        zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, nullptr);
        glBindFramebuffer(GL_FRAMEBUFFER, 0);
        zoe_gl_overlay_draw(overlay, WIDTH, HEIGHT, nullptr);
        destroy_and_check_errors(&context, overlay);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vulkan_and_opengl_draw_the_same_compact_form),
        cmocka_unit_test(vulkan_and_opengl_draw_the_same_detailed_and_worst_forms),
        cmocka_unit_test(colors_match_the_target_encoding),
        cmocka_unit_test(conflicting_state_is_overridden_and_restored),
        cmocka_unit_test(the_bound_program_and_subroutines_are_preserved),
        cmocka_unit_test(active_queries_do_not_count_the_overlay),
        cmocka_unit_test(objects_redefined_by_the_program_are_not_modified),
        cmocka_unit_test(only_the_first_draw_buffer_is_drawn_into),
        cmocka_unit_test(a_missing_context_or_target_raises_no_error),
    };
    return cmocka_run_group_tests(tests, set_up_synthetic_frames, tear_down_synthetic_frames);
}

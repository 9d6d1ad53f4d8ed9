#include "tests/environment/cmocka.h"

#include <stdlib.h>
#include <zoe/overlay_opengl.h>

#include "screenshot.h"
#include "tests/gpu/opengl/context.h"

screenshot read_opengl_target(uint32_t format, uint32_t width, uint32_t height) {
    GLint framebuffer = 0;
    GLsizei gl_width = (GLsizei)width;
    GLsizei gl_height = (GLsizei)height;
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &framebuffer);
    test_gl_create_target(format, gl_width, gl_height, 0);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)framebuffer);
    glBlitFramebuffer(0, 0, gl_width, gl_height, 0, 0, gl_width, gl_height, GL_COLOR_BUFFER_BIT,
                      GL_NEAREST);
    glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, (GLuint)framebuffer);

    screenshot image = {width, height, malloc(4 * (size_t)width * height)};
    for (GLsizei row = 0; row < gl_height; row++) {
        glReadPixels(0, gl_height - 1 - row, gl_width, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                     image.pixels[row * gl_width]);
    }
    return image;
}

screenshot draw_with_opengl(const screenshot_desc *desc) {
    test_gl context = test_gl_open(desc->is_gles ? TEST_GL_ES : TEST_GL_CORE);
    zoe_gl_overlay *overlay = zoe_gl_overlay_create(eglGetProcAddress);
    assert_non_null(overlay);
    /* The first draw has a target of another size and format, as before a resize. */
    zoe_gl_overlay_draw(overlay, 256, 256, &desc->settings);

    GLenum format = desc->is_srgb ? GL_SRGB8_ALPHA8 : GL_RGBA8;
    test_gl_create_target(format, (GLsizei)desc->width, (GLsizei)desc->height,
                          desc->is_multisampled ? 4 : 0);
    if (!desc->is_gles) {
        glEnable(GL_FRAMEBUFFER_SRGB);
    }
    glClearColor(1, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    zoe_gl_overlay_draw(overlay, desc->width, desc->height, &desc->settings);
    screenshot image = read_opengl_target(format, desc->width, desc->height);

    zoe_gl_overlay_destroy(overlay);
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_int_equal(test_gl_count_debug_errors(), 0);
    test_gl_close(&context);
    return image;
}

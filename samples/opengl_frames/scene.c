#include "scene.h"

#include <stddef.h>

#include "options.h"

#include "aurora_frag.h"
#include "bird_frag.h"
#include "bird_vert.h"
#include "hills_frag.h"
#include "screen_vert.h"

constexpr GLsizei SKY_WIDTH = 320;
constexpr GLsizei SKY_HEIGHT = 180;

static void attach_shader(GLuint program, GLenum stage, const unsigned char *text) {
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &(const char *){(const char *)text}, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static GLuint create_program(const unsigned char *vertex, const unsigned char *fragment) {
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, vertex);
    attach_shader(program, GL_FRAGMENT_SHADER, fragment);
    glLinkProgram(program);
    GLint linked = 0;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[1024] = "";
        glGetProgramInfoLog(program, sizeof log, nullptr, log);
        sample_fail("glLinkProgram failed: %s", log);
    }
    return program;
}

/* Its texture stays bound, for the hills to read. */
static GLuint create_sky_framebuffer(void) {
    GLuint sky;
    glGenTextures(1, &sky);
    glBindTexture(GL_TEXTURE_2D, sky);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, SKY_WIDTH, SKY_HEIGHT, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, sky, 0);
    return framebuffer;
}

/* Its vertex array stays bound, for every draw. */
static GLuint create_bird_buffer(void) {
    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    GLuint buffer;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, FLOCK_BIRDS * sizeof(flock_bird), nullptr, GL_STREAM_DRAW);
    glEnableVertexAttribArray(0);
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, sizeof(flock_bird), nullptr);
    glVertexAttribDivisor(0, 1);
    return buffer;
}

gl_scene create_scene(void) {
    return (gl_scene){.aurora = create_program(screen_vert, aurora_frag),
                      .hills = create_program(screen_vert, hills_frag),
                      .birds = create_program(bird_vert, bird_frag),
                      .sky_framebuffer = create_sky_framebuffer(),
                      .bird_buffer = create_bird_buffer()};
}

static void use_program(const gl_scene *scene, GLuint program) {
    glUseProgram(program);
    glUniform1f(glGetUniformLocation(program, "seconds"), scene->seconds);
    glUniform1f(glGetUniformLocation(program, "aspect"),
                (float)scene->width / (float)scene->height);
}

void draw_sky(const gl_scene *scene) {
    glBindFramebuffer(GL_FRAMEBUFFER, scene->sky_framebuffer);
    glViewport(0, 0, SKY_WIDTH, SKY_HEIGHT);
    use_program(scene, scene->aurora);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void draw_hills(const gl_scene *scene) {
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glViewport(0, 0, scene->width, scene->height);
    use_program(scene, scene->hills);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void draw_birds(const gl_scene *scene, const flock_bird *birds) {
    glBindBuffer(GL_ARRAY_BUFFER, scene->bird_buffer);
    glBufferData(GL_ARRAY_BUFFER, FLOCK_BIRDS * sizeof *birds, birds, GL_STREAM_DRAW);
    use_program(scene, scene->birds);
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, FLOCK_BIRDS);
}

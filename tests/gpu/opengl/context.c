#include "context.h"

#include <EGL/eglext.h>
#include <stdio.h>
#include <stdlib.h>

#define TARGET_SIZE 256
#define COMPUTE_GROUPS 64
#define SKIP_EXIT_STATUS 77

#define SPIN                                                                          \
    "uniform int iteration_count;\n"                                                  \
    "float spin(float x) {\n"                                                         \
    "    for (int i = 0; i < iteration_count; i++) { x = sin(x * 1.3 + 0.1) + x; }\n" \
    "    return x;\n"                                                                 \
    "}\n"

static const char vertex_source[] =
    "void main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID >> 1, 0, 0) * 4.0 +\n"
    "                            vec4(-1, -1, 0, 1); }";
static const char fragment_source[] =
    SPIN "out vec4 pixel;\n"
         "void main() { pixel = vec4(spin(gl_FragCoord.x + gl_FragCoord.y)); }";
static const char compute_source[] =
    SPIN "layout(local_size_x = 64) in;\n"
         "layout(std430, binding = 0) buffer Out { float values[]; };\n"
         "void main() { values[gl_GlobalInvocationID.x] = spin(float(gl_GlobalInvocationID.x)); }";

static unsigned debug_error_count;

unsigned test_gl_count_debug_errors(void) {
    return debug_error_count;
}

static void on_debug_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
                             const GLchar *message, const void *user) {
    (void)source, (void)id, (void)length, (void)user;
    /* Hardware drivers also send hints, such as on recompiled shaders, and NVIDIA's describes each
     * new framebuffer in a message of low severity. */
    bool is_informational = severity == GL_DEBUG_SEVERITY_NOTIFICATION ||
                            (type == GL_DEBUG_TYPE_OTHER && severity == GL_DEBUG_SEVERITY_LOW);
    if (!is_informational && type != GL_DEBUG_TYPE_PERFORMANCE) {
        fprintf(stderr, "GL: %s\n", message);
        debug_error_count++;
    }
}

static EGLDisplay open_display(void) {
    PFNEGLQUERYDEVICESEXTPROC query =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[16];
    EGLint count = 0;
    if (query && !getenv("LIBGL_ALWAYS_SOFTWARE")) {
        query(16, devices, &count);
    }
    for (EGLint i = 0; i < count; i++) {
        EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[i], nullptr);
        if (eglInitialize(display, nullptr, nullptr)) {
            return display;
        }
    }
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    if (!eglInitialize(display, nullptr, nullptr)) {
        puts("skipped: EGL has no device");
        exit(SKIP_EXIT_STATUS);
    }
    return display;
}

void test_gl_make_current(const test_gl *gl) {
    eglBindAPI(gl->api == TEST_GL_ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    if (!eglMakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, gl->context)) {
        fprintf(stderr, "no context: EGL error %#x\n", (unsigned)eglGetError());
        abort();
    }
}

test_gl test_gl_open(test_gl_api api) {
    test_gl gl = {.display = open_display(), .api = api};
    EGLint profile = api == TEST_GL_CORE ? EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT
                                         : EGL_CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT;
    EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION,
                           api == TEST_GL_ES ? 3 : 4,
                           EGL_CONTEXT_MINOR_VERSION,
                           api == TEST_GL_ES ? 2 : 3,
                           EGL_CONTEXT_OPENGL_DEBUG,
                           EGL_TRUE,
                           api == TEST_GL_ES ? EGL_NONE : EGL_CONTEXT_OPENGL_PROFILE_MASK,
                           profile,
                           EGL_NONE};
    eglBindAPI(api == TEST_GL_ES ? EGL_OPENGL_ES_API : EGL_OPENGL_API);
    gl.context = eglCreateContext(gl.display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, attributes);
    if (!gl.context) {
        puts("skipped: the driver has no OpenGL 4.3 or OpenGL ES 3.2");
        exit(SKIP_EXIT_STATUS);
    }
    test_gl_make_current(&gl);
    glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
    glDebugMessageCallback(on_debug_message, nullptr);
    glDebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, nullptr, GL_TRUE);
    GLuint vertex_array;
    glGenVertexArrays(1, &vertex_array);
    glBindVertexArray(vertex_array);
    test_gl_create_target(GL_RGBA8, TARGET_SIZE, TARGET_SIZE, 0);
    return gl;
}

void test_gl_close(const test_gl *gl) {
    eglMakeCurrent(gl->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(gl->display, gl->context);
}

GLuint test_gl_create_target(GLenum format, GLsizei width, GLsizei height, GLsizei samples) {
    GLuint storage;
    GLuint framebuffer;
    glGenRenderbuffers(1, &storage);
    glBindRenderbuffer(GL_RENDERBUFFER, storage);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, width, height);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, storage);
    glViewport(0, 0, width, height);
    return framebuffer;
}

static void attach_shader(const test_gl *gl, GLuint program, GLenum stage, const char *source) {
    const char *parts[] = {gl->api == TEST_GL_ES ? "#version 310 es\nprecision highp float;\n"
                                                 : "#version 430\n",
                           source};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 2, parts, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

static void use_program(GLuint program, int iteration_count) {
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "iteration_count"), iteration_count);
}

void test_gl_draw(test_gl *gl, int iteration_count) {
    if (!gl->draw_program) {
        gl->draw_program = glCreateProgram();
        attach_shader(gl, gl->draw_program, GL_VERTEX_SHADER, vertex_source);
        attach_shader(gl, gl->draw_program, GL_FRAGMENT_SHADER, fragment_source);
        glLinkProgram(gl->draw_program);
    }
    use_program(gl->draw_program, iteration_count);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

void test_gl_compute(test_gl *gl, int iteration_count) {
    if (!gl->compute_program) {
        gl->compute_program = glCreateProgram();
        attach_shader(gl, gl->compute_program, GL_COMPUTE_SHADER, compute_source);
        glLinkProgram(gl->compute_program);
        GLuint buffer;
        glGenBuffers(1, &buffer);
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
        glBufferData(GL_SHADER_STORAGE_BUFFER, COMPUTE_GROUPS * 64 * sizeof(float), nullptr,
                     GL_DYNAMIC_COPY);
    }
    use_program(gl->compute_program, iteration_count);
    glDispatchCompute(COMPUTE_GROUPS, 1, 1);
    glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
}

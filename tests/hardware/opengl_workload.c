#include "workload.h"

#include <stdio.h>
#include <string.h>
#include <zoe/opengl.h>

#include "tests/gpu/opengl/context.h"

static test_gl context;
static zoe_gl *gl;

const char *workload_find_device(workload_info *info) {
    *info = (workload_info){"OpenGL", .measures = {"fence wait"}, .sample = "opengl_frames",
                            .sample_span_count = 5};
    context = test_gl_open(TEST_GL_CORE);
    snprintf(info->device_name, sizeof info->device_name, "%s", glGetString(GL_RENDERER));
    snprintf(info->driver, sizeof info->driver, "%s", glGetString(GL_VERSION));
    info->is_software =
        strstr(info->device_name, "llvmpipe") || strstr(info->device_name, "softpipe");
    return nullptr;
}

void workload_start(void) {
    gl = zoe_gl_create(&(zoe_gl_desc){eglGetProcAddress});
}

void workload_run(uint32_t size, int64_t measured_ns[WORKLOAD_MEASURES]) {
    int64_t start_ns = zoe_now_ns();
    ZOE_GL_BEGIN(gl, "work");
    test_gl_draw(&context, (int)size);
    ZOE_GL_END(gl);
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX);
    measured_ns[0] = zoe_now_ns() - start_ns;
    glDeleteSync(fence);
}

void workload_stop(void) {
    zoe_gl_destroy(gl);
    test_gl_close(&context);
}

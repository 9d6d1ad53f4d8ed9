/* An OpenGL game loop with CPU and GPU zones. To profile your own, copy the lines that contain ZOE
 * or zoe. */
#include <zoe/opengl.h>
#include <zoe/overlay_opengl.h>

#include "scene.h"
#include "screen.h"

#include "controls.h"

constexpr size_t FRAMES_IN_FLIGHT = 2;

static gl_screen screen;
static gl_scene scene;
static GLsync fences[FRAMES_IN_FLIGHT];
static zoe_gl *gl;
static zoe_gl_overlay *overlay;
static const zoe_overlay_settings *overlay_settings;

static void render_scene(const flock_bird *birds) {
    ZOE_GL_BEGIN(gl, "sky pass");
    draw_sky(&scene);
    ZOE_GL_END(gl);

    ZOE_GL_BEGIN(gl, "main pass");
    {
        ZOE_GL_ZONE(gl, "hills");
        draw_hills(&scene);
    }
    {
        ZOE_GL_ZONE(gl, "birds");
        draw_birds(&scene, birds);
    }
    {
        ZOE_GL_ZONE(gl, "overlay");
        zoe_gl_overlay_draw(overlay, (uint32_t)screen.width, (uint32_t)screen.height,
                            overlay_settings);
    }
    ZOE_GL_END(gl);
}

/* False once the window has been closed. */
static bool run_frame(uint64_t frame_number) {
    GLsync *fence = &fences[frame_number % FRAMES_IN_FLIGHT];

    ZOE_BEGIN("input");
    bool is_open = poll_screen(&screen);

    ZOE_NEXT("simulate");
    const flock_bird *birds = flock_step();

    /* The wait kinds determine the frame's verdict: CPU-bound, GPU-bound or paced. */
    ZOE_NEXT_WAIT("wait for GPU", ZOE_WAIT_GPU);
    if (*fence) {
        glClientWaitSync(*fence, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX);
        glDeleteSync(*fence);
    }

    ZOE_NEXT("render");
    scene.seconds = (float)frame_number / 60;
    scene.width = screen.width;
    scene.height = screen.height;
    render_scene(birds);
    *fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);

    ZOE_NEXT_WAIT("present", ZOE_WAIT_PACING);
    present_screen(&screen);
    ZOE_END();

    zoe_gl_collect(gl);
    ZOE_FRAME();
    return is_open;
}

static void set_up(const sample_options *options) {
    ZOE_ZONE("set up");
    screen = open_screen(options);
    gl = zoe_gl_create(&(zoe_gl_desc){screen.load});
    overlay = zoe_gl_overlay_create(screen.load);
    overlay_settings = sample_attach_controls(screen.window);
    scene = create_scene();
    flock_start();
}

static void tear_down(void) {
    flock_stop();
    glFinish();
    zoe_gl_overlay_destroy(overlay);
    zoe_gl_destroy(gl);
    close_screen(&screen);
}

int main(int argc, char **argv) {
    sample_options options = sample_parse_options(argc, argv);
    ZOE_THREAD_NAME("main");
    set_up(&options);
    for (uint64_t frame = 0; frame < options.frames && run_frame(frame); frame++) {
    }
    tear_down();
    return 0;
}

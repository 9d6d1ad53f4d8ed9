#include "screenshot.h"

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "tests/support/support.h"

#define CPU_COLOR 0x56b4e9
#define GPU_COLOR 0xe69f00
#define CORNER_SIZE 200

void skip_unless_installed(const char *program) {
    zoe_test_output output = ZOE_TEST_RUN("sh", "-c", "command -v $0", program);
    int status = output.status;
    zoe_test_output_free(&output);
    if (status) {
        skip();
    }
}

/* The first row of the screen's top left corner that contains `color`, or CORNER_SIZE. */
static int find_row(XImage *screenshot, unsigned long color) {
    int index = 0;
    while (index < CORNER_SIZE * CORNER_SIZE &&
           (XGetPixel(screenshot, index % CORNER_SIZE, index / CORNER_SIZE) & 0xffffff) != color) {
        index++;
    }
    return index / CORNER_SIZE;
}

static bool is_overlay_visible(Display *display) {
    XImage *screenshot = XGetImage(display, DefaultRootWindow(display), 0, 0, CORNER_SIZE,
                                   CORNER_SIZE, AllPlanes, ZPixmap);
    int cpu_row = find_row(screenshot, CPU_COLOR);
    int gpu_row = find_row(screenshot, GPU_COLOR);
    XDestroyImage(screenshot);
    return cpu_row < gpu_row && gpu_row < CORNER_SIZE;
}

static bool wait_for_overlay(Display *display, bool expected_visible) {
    for (int i = 0; i < 3000 && is_overlay_visible(display) != expected_visible; i++) {
        zoe_os_sleep(20 * ZOE_NS_PER_MS);
    }
    return is_overlay_visible(display) == expected_visible;
}

void assert_overlay_on_screen(const char *program) {
    skip_unless_installed(program);
    Display *display = XOpenDisplay(nullptr);
    assert_non_null(display);
    assert_true(wait_for_overlay(display, false));
    pid_t launcher = fork();
    if (!launcher) {
        execlp(ZOE_TEST_TOOL, "zoe", "run", "--overlay", "--", program, nullptr);
        _exit(127);
    }
    assert_true(launcher > 0);
    bool is_visible = wait_for_overlay(display, true);
    kill(launcher, SIGTERM);
    waitpid(launcher, nullptr, 0);
    XCloseDisplay(display);
    assert_true(is_visible);
}

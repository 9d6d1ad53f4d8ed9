/* The overlay's CPU time per frame, through the Vulkan renderer and a driver that does nothing.
 * Between draws, a game's worth of memory traffic pushes the overlay out of the nearer caches. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zoe/gpu.h>

#include "tests/bench/support/bench.h"
#include "tests/gpu/overlay/null_driver.h"

#define WARM_UP_FRAMES 200
#define PASSES 8

static void simulate_frame(void) {
    static const char *const names[PASSES] = {"animation",       "physics step",    "visibility",
                                              "shadow maps",     "opaque geometry", "particles",
                                              "post-processing", "user interface"};
    static char world[PASSES][1 << 20];
    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    zoe_gpu_span spans[PASSES];
    for (int pass = 0; pass < PASSES; pass++) {
        zoe_site site = zoe_site_named(0, names[pass], ZOE_STRLEN);
        spans[pass] =
            (zoe_gpu_span){.begin = (uint64_t)zoe_now_ns(), .submit = &submit, .site = site};
        zoe_begin(site);
        for (size_t at = 0; at < sizeof world[pass]; at += 1 << 15) {
            ZOE_ZONE("batch");
            for (size_t line = at; line < at + (1 << 15); line += 64) {
                ((volatile char *)world[pass])[line]++;
            }
        }
        zoe_end();
        spans[pass].end = (uint64_t)zoe_now_ns();
    }
    zoe_gpu_track track = zoe_gpu_track_create(&(zoe_gpu_track_desc){"graphics", ZOE_STRLEN});
    zoe_gpu_spans(track, ZOE_GPU_CPU_CLOCK, spans, PASSES, 0);
    zoe_gpu_submit_end(&submit);
    ZOE_PLOT("entities", 12345);
    ZOE_BEGIN_WAIT("present", ZOE_WAIT_PACING);
    nanosleep(&(struct timespec){.tv_nsec = 3000000}, nullptr);
    ZOE_END();
    ZOE_FRAME();
}

int main(void) {
    static const char *const forms[] = {"compact", "detailed", "worst frame"};
    zoe_vk_overlay *overlay = null_driver_create_overlay();
    size_t frames = bench_scale_count(1500);
    double *costs = malloc(frames * sizeof *costs);
    if (!overlay || !costs) {
        bench_fail("cannot set up");
    }
    for (int frame = 0; frame < WARM_UP_FRAMES; frame++) {
        simulate_frame();
    }
    for (uint32_t form = 0; form < ZOE_OVERLAY_HIDDEN; form++) {
        zoe_overlay_settings settings = {.form = form, .budget_ns = 4000000};
        for (size_t frame = 0; frame < frames; frame++) {
            simulate_frame();
            double start = bench_get_thread_cpu_ns();
            zoe_vk_overlay_draw(overlay, VK_NULL_HANDLE, 3840, 2160, &settings);
            costs[frame] = (bench_get_thread_cpu_ns() - start) / 1000;
        }
        char name[64];
        snprintf(name, sizeof name, "overlay, %s: CPU per frame, median", forms[form]);
        bench_print_row(name, bench_get_median(costs, frames), "us", 0);
        snprintf(name, sizeof name, "overlay, %s: CPU per frame, p99", forms[form]);
        bench_print_row(name, bench_get_percentile(costs, frames, 0.99), "us", 50);
    }
    bench_print_row("overlay: draw calls per frame",
                    null_driver.draw_count / (3.0 * (double)frames), "", 1);
    free(costs);
    zoe_vk_overlay_destroy(overlay);
    return bench_get_exit_status();
}

/* A launcher's five frames, and then a game's twenty. Each frame submits one GPU span. */
#include <time.h>
#include <zoe/gpu.h>

#include "core/gpu/windows.h"

static void present_frames(uint64_t window, int count, const char *span_name) {
    zoe_gpu_track track = zoe_gpu_track_create(&(zoe_gpu_track_desc){"queue", ZOE_STRLEN});
    for (int i = 0; i < count; i++) {
        zoe_gpu_submit submit;
        nanosleep(&(struct timespec){0, 1000000}, nullptr);
        zoe_gpu_submit_begin(&submit);
        nanosleep(&(struct timespec){0, 5000000}, nullptr);
        zoe_gpu_span span = {(uint64_t)submit.time_ns, (uint64_t)zoe_now_ns(), &submit,
                             zoe_site_named(0, span_name, ZOE_STRLEN)};
        zoe_gpu_spans(track, ZOE_GPU_CPU_CLOCK, &span, 1, 0);
        zoe_gpu_submit_end(&submit);
        zoe_window_end_frame((zoe_window_id){ZOE_WINDOW_GLX, nullptr, window});
    }
}

int main(void) {
    present_frames(1, 5, "logo");
    present_frames(2, 20, "scene");
    return 0;
}

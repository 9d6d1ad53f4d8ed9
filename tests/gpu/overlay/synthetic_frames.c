#include "synthetic_frames.h"

#include <zoe/gpu.h>
#include <zoe/overlay.h>

#include "tests/core/gpu/fake_clock.h"

void record_synthetic_frame(int64_t cpu_ns, int64_t gpu_ns) {
    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    uint64_t start_ns = (uint64_t)zoe_now_ns();
    ZOE_BEGIN("update");
    fake_clock_advance(cpu_ns);
    ZOE_NEXT_WAIT("present", ZOE_WAIT_PACING);
    fake_clock_advance(10 * SYNTHETIC_MS);
    ZOE_END();
    ZOE_PLOT("enemies", 42);

    zoe_gpu_track track = zoe_gpu_track_create(&(zoe_gpu_track_desc){"graphics", ZOE_STRLEN});
    zoe_gpu_span span = {start_ns, start_ns + (uint64_t)gpu_ns, &submit,
                         zoe_site_named(0, "shadows", ZOE_STRLEN)};
    zoe_gpu_spans(track, ZOE_GPU_CPU_CLOCK, &span, 1, 0);
    zoe_gpu_submit_end(&submit);
    ZOE_FRAME();
    zoe_flush();
}

int set_up_synthetic_frames(void **state) {
    (void)state;
    fake_clock_start();
    if (zoe_start(nullptr) != ZOE_OK) {
        return 1;
    }
    zoe_overlay_destroy(zoe_overlay_create());
    ZOE_THREAD_NAME("game");
    ZOE_FRAME();
    for (int remaining_count = 199; remaining_count >= 0; remaining_count--) {
        bool is_slow = remaining_count == SYNTHETIC_FRAMES_AFTER_SLOW;
        record_synthetic_frame((is_slow ? 30 : 5) * SYNTHETIC_MS,
                               (is_slow ? 25 : 10) * SYNTHETIC_MS);
    }
    fake_clock_advance(SYNTHETIC_MS);
    return zoe_flush() != ZOE_OK;
}

int tear_down_synthetic_frames(void **state) {
    (void)state;
    fake_clock_stop();
    zoe_stop();
    return 0;
}

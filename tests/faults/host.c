/* host KIND FIRST LAST [reader|flood] uses most of the API while those calls of the C library fail.
 * It then prints the function that failed first, or "none". */
#include "tests/faults/host.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zoe/gpu.h>
#include <zoe/jobs.h>
#include <zoe/locks.h>
#include <zoe/stats.h>
#include <zoe/thumbnails.h>

#include "tests/faults/fault_injector.h"

static pthread_barrier_t barrier;

static void record_zones(void) {
    errno = EDOM;
    for (int i = 0; i < HOST_ZONES; i++) {
        ZOE_ZONE("work");
    }
    if (errno != EDOM) {
        abort();
    }
}

static void *run_worker(void *unused) {
    for (int frame = 0; frame < HOST_FRAMES; frame++) {
        pthread_barrier_wait(&barrier);
        record_zones();
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void use_a_fiber_and_a_lock(void) {
    zoe_fiber fiber = zoe_fiber_create("fiber", ZOE_STRLEN);
    zoe_lock lock = zoe_lock_create("lock", ZOE_STRLEN);
    zoe_fiber_switch(fiber);
    zoe_lock_waiting(lock);
    zoe_fiber_switch(ZOE_NO_FIBER);
    zoe_fiber_switch(fiber);
    zoe_lock_acquired(lock, 1, ZOE_LOCK_WAITED);
    zoe_lock_released(lock, 1);
    zoe_fiber_destroy(fiber);
}

static void use_a_gpu(void) {
    zoe_gpu_clock clock = zoe_gpu_clock_create(1, 64);
    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    int64_t now_ns = zoe_now_ns();
    zoe_gpu_clock_pair(clock, (uint64_t)now_ns, now_ns, now_ns);
    zoe_gpu_span span = {(uint64_t)submit.time_ns, (uint64_t)now_ns, &submit,
                         zoe_site_named(0, "pass", ZOE_STRLEN)};
    zoe_gpu_spans(zoe_gpu_track_create(&(zoe_gpu_track_desc){"queue", 5}), clock, &span, 1, 0);
    zoe_gpu_submit_end(&submit);
    zoe_gpu_clock_destroy(clock);
}

static void run_frame(int frame) {
    pthread_barrier_wait(&barrier);
    record_zones();
    pthread_barrier_wait(&barrier);
    use_a_fiber_and_a_lock();
    use_a_gpu();
    ZOE_PLOT("frame", frame);
    ZOE_MESSAGE("%1000d", frame);
#if HAS_THUMBNAILS
    static const uint32_t pixels[8 * 8];
    if (frame == 1) {
        zoe_thumbnail(&(zoe_thumbnail_desc){pixels, 8, 8});
    }
#endif
    ZOE_FRAME();
    zoe_zone_stats zone;
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, &zone, 1);
    if (frame == 1) {
        zoe_flush();
        zoe_save_history("history.zoe");
    }
}

int main(int count, char **arguments) {
    pthread_t worker;
    pthread_barrier_init(&barrier, nullptr, 2);
    if (count < 4 || pthread_create(&worker, nullptr, run_worker, nullptr) != 0) {
        return 2;
    }
    fault_injector_enable(arguments[1], strtol(arguments[2], nullptr, 10),
                          strtol(arguments[3], nullptr, 10));
    if (count > 4 && strcmp(arguments[4], "reader") == 0) {
        zoe_wait_for_reader(400);
    }
    for (int frame = 0; frame < HOST_FRAMES; frame++) {
        run_frame(frame);
    }
    /* Several times the size of the smallest queue, so that the drain must recycle blocks. */
    for (int i = 0; count > 4 && strcmp(arguments[4], "flood") == 0 && i < 200000; i++) {
        ZOE_ZONE("flood");
    }
    pthread_join(worker, nullptr);
    zoe_stop();
    const char *failed_function = fault_injector_disable();
    puts(failed_function ? failed_function : "none");
    return 0;
}

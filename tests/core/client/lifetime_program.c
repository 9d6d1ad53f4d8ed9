/* Calls the entire API from constructors, destructors and exit handlers. With "thread-exit", main
 * ends with pthread_exit; with "stop", it stops the profiler before the exit handlers run. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zoe/gpu.h>
#include <zoe/stats.h>

static void call_every_api(const char *stage) {
    ZOE_THREAD_NAME(stage);
    ZOE_FACT("stage", stage);
    ZOE_BEGIN_NAMED(stage, ZOE_STRLEN);
    ZOE_TEXT("%s", stage);
    ZOE_VALUE(1);
    ZOE_COLOR(1);
    ZOE_PLOT("integer", 1);
    ZOE_PLOT("real", 0.5);
    ZOE_MESSAGE("%s", stage);
    ZOE_FRAME_BEGIN("blocks");
    ZOE_FRAME_END("blocks");
    ZOE_NEXT("next");
    ZOE_END();
    ZOE_FRAME();

    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    uint64_t now = (uint64_t)zoe_now_ns();
    zoe_gpu_span span = {now, now + 1, &submit, zoe_site_named(0, stage, ZOE_STRLEN)};
    zoe_gpu_spans(zoe_gpu_track_create(&(zoe_gpu_track_desc){"queue", ZOE_STRLEN}),
                  ZOE_GPU_CPU_CLOCK, &span, 1, 0);
    zoe_gpu_submit_end(&submit);

    zoe_pause();
    zoe_resume();
    zoe_flush();
    zoe_wait_for_reader(0);
    zoe_spike_threshold(0, 0);
    zoe_spike_arm(true);
    zoe_stats_reset();
    zoe_stats_frames(&(zoe_frame_stats){0}, 1);
    zoe_stats_window(&(zoe_window_stats){0});
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, &(zoe_zone_stats){0}, 1);
    zoe_stats_plots(&(zoe_plot_stats){0}, 1);
    zoe_stats_worst_frame(&(zoe_frame_stats){0}, &(zoe_timeline_zone){0}, 1);
}

static void run_exit_handler(void) {
    call_every_api("exit handler");
}

__attribute__((constructor)) static void run_constructor(void) {
    atexit(run_exit_handler);
    call_every_api("constructor");
}

__attribute__((destructor)) static void run_destructor(void) {
    call_every_api("destructor");
}

static void run_key_destructor([[maybe_unused]] void *value) {
    call_every_api("key destructor");
}

static void *run_thread(void *argument) {
    pthread_key_t key;
    call_every_api("thread");
    pthread_key_create(&key, run_key_destructor);
    pthread_setspecific(key, "set");
    return argument;
}

int main(int count, char **arguments) {
    pthread_t other;
    pthread_create(&other, nullptr, run_thread, nullptr);
    pthread_join(other, nullptr);
    call_every_api("main");
    if (count > 1 && strcmp(arguments[1], "thread-exit") == 0) {
        pthread_exit(nullptr);
    }
    if (count > 1 && strcmp(arguments[1], "stop") == 0) {
        zoe_stop();
    }
    return 0;
}

/* A correct program, for building with each sanitizer against a library that has none. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zoe/gpu.h>
#include <zoe/jobs.h>
#include <zoe/overlay.h>
#include <zoe/stats.h>

static void *record_events(void *unused) {
    zoe_fiber fiber = zoe_fiber_create("fiber", ZOE_STRLEN);
    for (int i = 0; i < 3000; i++) {
        char name[32];
        snprintf(name, sizeof name, "zone %d", i % 500);
        ZOE_ZONE_NAMED(name, ZOE_STRLEN);
        ZOE_MESSAGE("%*d", i % 900, i);
        ZOE_PLOT("index", i);
        ZOE_FACT("name", name);
        zoe_fiber_switch(fiber);
        ZOE_BEGIN("work");
        ZOE_END();
        zoe_fiber_switch(ZOE_NO_FIBER);
        if (i % 500 == 0) {
            zoe_flush();
        }
    }
    zoe_fiber_destroy(fiber);
    return unused;
}

/* It branches on each byte, so MemorySanitizer reports any that it takes for uninitialized. */
__attribute__((noinline)) static void read_bytes(const void *memory, size_t size) {
    static _Thread_local volatile size_t zero_count;
    for (size_t i = 0; i < size; i++) {
        if (((const volatile char *)memory)[i] == 0) {
            zero_count++;
        }
    }
}

static void read_string(const char *text) {
    read_bytes(text, strlen(text) + 1);
}

static void check_condition(bool condition, const char *description) {
    if (!condition) {
        fprintf(stderr, "failed: %s\n", description);
        exit(1);
    }
}

/* The library's frames then lie in memory that MemorySanitizer takes for uninitialized. */
__attribute__((noinline)) static void poison_stack(void) {
    char uninitialized[64 << 10];
    __asm__ volatile("" : : "r"(uninitialized) : "memory");
}

#define CALL(call) (poison_stack(), call)

static void submit_gpu_work(zoe_gpu_track track, zoe_gpu_clock clock) {
    zoe_gpu_submit submit;
    check_condition(CALL(zoe_gpu_submit_begin(&submit)), "zoe_gpu_submit_begin");
    read_bytes(&submit, sizeof submit);
    zoe_gpu_span span = {.begin = (uint64_t)zoe_now_ns(),
                         .submit = &submit,
                         .text = "details",
                         .text_length = ZOE_STRLEN};
    span.site = CALL(zoe_site_named(0, "pass", ZOE_STRLEN));
    usleep(200);
    span.end = (uint64_t)zoe_now_ns();
    if (CALL(zoe_gpu_clock_due(clock))) {
        CALL(zoe_gpu_clock_pair(clock, span.end, (int64_t)span.end - 1000, zoe_now_ns()));
    }
    CALL(zoe_gpu_spans(track, clock, &span, 1, 0));
    CALL(zoe_gpu_submit_end(&submit));
}

static void lay_out_overlay(zoe_overlay *overlay, uint32_t form) {
    zoe_overlay_settings settings = {.form = form};
    const zoe_overlay_list *list = CALL(zoe_overlay_layout(overlay, 1280, 720, &settings));
    check_condition(list && list->vertex_count, "zoe_overlay_layout");
    read_bytes(list, sizeof *list);
    read_bytes(list->vertices, list->vertex_count * sizeof *list->vertices);
    read_bytes(list->indices, list->index_count * sizeof *list->indices);
    CALL(zoe_overlay_drawn(overlay));
}

static _Atomic bool is_finished;

static void *render_frames(void *name) {
    zoe_overlay_settings settings;
    CALL(zoe_overlay_parse_settings("worst,top-right,scale=2,opacity=1,budget=8", &settings));
    read_bytes(&settings, offsetof(zoe_overlay_settings, reserved));
    zoe_overlay_atlas atlas;
    CALL(zoe_overlay_get_atlas(&atlas));
    read_bytes(&atlas, sizeof atlas);
    read_bytes(atlas.alpha, (size_t)atlas.width * atlas.height);

    zoe_overlay *overlay = CALL(zoe_overlay_create());
    zoe_gpu_clock clock = CALL(zoe_gpu_clock_create(1, 64));
    zoe_gpu_track_desc desc = {name, ZOE_STRLEN, "test", ZOE_STRLEN, "device", ZOE_STRLEN};
    zoe_gpu_track track = CALL(zoe_gpu_track_create(&desc));
    for (uint32_t i = 0, final_count = 0; final_count < ZOE_OVERLAY_HIDDEN; i++) {
        final_count += is_finished; /* each form is laid out once with all the statistics */
        submit_gpu_work(track, clock);
        lay_out_overlay(overlay, i % ZOE_OVERLAY_HIDDEN);
    }
    CALL(zoe_gpu_clock_destroy(clock));
    CALL(zoe_overlay_destroy(overlay));
    return NULL;
}

static void read_statistics(void) {
    zoe_frame_stats frames[4], worst;
    check_condition(CALL(zoe_stats_frames(frames, 4)) == 4, "zoe_stats_frames");
    read_bytes(frames, sizeof frames);
    zoe_window_stats window;
    check_condition(CALL(zoe_stats_window(&window)) && window.frames, "zoe_stats_window");
    read_bytes(&window, sizeof window);
    for (zoe_zone_kind kind = ZOE_ZONES_CPU; kind <= ZOE_ZONES_GPU; kind++) {
        zoe_zone_stats zone;
        check_condition(CALL(zoe_stats_zones(kind, ZOE_PERIOD_WINDOW, &zone, 1)),
                        "zoe_stats_zones");
        read_bytes(&zone, sizeof zone);
        read_string(zone.name);
    }
    zoe_plot_stats plot;
    check_condition(CALL(zoe_stats_plots(&plot, 1)), "zoe_stats_plots");
    read_bytes(&plot, sizeof plot);
    read_string(plot.name);
    read_string(plot.unit);
    zoe_timeline_zone zones[ZOE_STATS_MAX_TIMELINE];
    size_t count = CALL(zoe_stats_worst_frame(&worst, zones, ZOE_STATS_MAX_TIMELINE));
    check_condition(count, "zoe_stats_worst_frame");
    read_bytes(&worst, sizeof worst);
    read_bytes(zones, count * sizeof *zones);
    for (size_t i = 0; i < count; i++) {
        read_string(zones[i].name);
        read_string(zones[i].track_name);
    }
}

/* The pipe is all that orders the two accesses, so the sanitizer must keep track of it. */
static int pipe_ends[2], shared_value;

static void *send_value(void *unused) {
    shared_value = 1;
    return write(pipe_ends[1], "x", 1) == 1 ? unused : NULL;
}

int main(void) {
    pthread_t threads[4], renderers[2];
    if (pipe(pipe_ends) != 0 || pthread_create(&threads[0], NULL, send_value, NULL) != 0) {
        return 1;
    }
    usleep(20000);
    /* These first calls turn the statistics on. */
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, NULL, 0);
    zoe_stats_worst_frame(NULL, NULL, 0);
    pthread_create(&renderers[0], NULL, render_frames, "graphics");
    pthread_create(&renderers[1], NULL, render_frames, "compute");
    for (int i = 1; i < 4; i++) {
        pthread_create(&threads[i], NULL, record_events, NULL);
    }
    for (int i = 0; i < 60; i++) {
        ZOE_BEGIN("sleep");
        usleep(2000);
        ZOE_END();
        /* A frame with no submit would be final only after a delay. */
        zoe_gpu_submit submit;
        zoe_gpu_submit_begin(&submit);
        zoe_gpu_submit_end(&submit);
        ZOE_FRAME();
    }
    int result = read(pipe_ends[0], &(char){0}, 1) != 1 || shared_value != 1;
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
    }
    zoe_flush();
    is_finished = true;
    pthread_join(renderers[0], NULL);
    pthread_join(renderers[1], NULL);
    zoe_flush();
    read_statistics();
    return result;
}

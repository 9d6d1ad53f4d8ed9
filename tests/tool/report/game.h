/* A scripted game, in which tests inject slow frames and regressions. A frame is:
 *
 *   main      update { physics { collide... }, wait for jobs }, render, fence, present
 *   worker 1  pathfind, which the main thread waits for
 *   worker 2  decode..., all the time, which nobody waits for
 *   GPU       scene { shadows, lighting }, while the CPU is on the next frame */
#ifndef ZOE_TESTS_TOOL_REPORT_GAME_H
#define ZOE_TESTS_TOOL_REPORT_GAME_H

#include "tests/support/script.h"

enum {
    MAIN_THREAD = 1,
    JOB_THREAD,
    AUDIO_THREAD
};

#define COLLIDE_LINE 42

typedef struct workload {
    double collide_ms;
    int collisions;
    double pathfind_ms;
    double load_ms; /* a zone "load" in update, if not 0 */
    double render_ms;
    double unmeasured_ms;
    double shadows_ms;
    double lighting_ms;
} workload;

typedef struct game {
    zoe_script *script;
    uint64_t seed;
    double jitter;     /* each time varies by up to this fraction */
    double refresh_ms; /* 0 for no vsync */
    bool has_audio;
    uint64_t frame;
    int64_t now_ns;
    int64_t gpu_free_ns;
    int64_t audio_ns;
} game;

/* 10 ms on the CPU, and 6 ms on the GPU. */
workload get_default_workload(void);
game game_create(uint64_t seed, double jitter);
void game_simulate_frame(game *self, workload work);
/* From -1 to 1. */
double game_generate_noise(game *self);
/* Simulates 60 default frames, with `slow` as frame SLOW_FRAME, and returns the capture's path. */
const char *game_write_with_slow_frame(game self, workload slow);
#define SLOW_FRAME 37

#endif

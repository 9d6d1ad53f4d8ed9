/* The frame time that the OpenGL preload adds to glmark2, beside MangoHud. The variants take turns,
 * and each scene counts at its fastest, which is the run that was least disturbed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/support/bench.h"

#define SCENES 4
#define SKIPPED 77

#define GLMARK2                                                                             \
    "glmark2", "-b", ":nframes=100", "-b", "build", "-b", "texture", "-b", "shading", "-b", \
        "pulsar", nullptr

enum {
    PLAIN,
    RECORDED,
    OVERLAY,
    MANGOHUD,
    VARIANTS
};

static const char *const *const commands[VARIANTS] = {
    [PLAIN] = (const char *const[]){GLMARK2},
    [RECORDED] =
        (const char *const[]){"sh", "-c", "rm -f run.zoe; zoe record -o run.zoe -- \"$@\" 2>log",
                              "sh", GLMARK2},
    [OVERLAY] = (const char *const[]){"zoe", "run", "--overlay", "--", GLMARK2},
    [MANGOHUD] = (const char *const[]){"sh", "-c", "mangohud --dlsym \"$@\" 2>log", "sh", GLMARK2},
};

static double least_ms[VARIANTS][SCENES];

static bool is_installed(const char *program) {
    return BENCH_RUN("sh", "-c", "command -v $0 || true", program).output[0];
}

static void run_variant(int variant) {
    bench_usage usage = bench_run(commands[variant]);
    char *at = usage.output;
    for (double *least = least_ms[variant]; least < least_ms[variant] + SCENES; least++) {
        at = strstr(at, "FrameTime:");
        if (!at) {
            bench_fail("glmark2 gave no frame time: %s", usage.output);
        }
        double time_ms = strtod(at + strlen("FrameTime:"), &at);
        *least = *least > 0 && *least < time_ms ? *least : time_ms;
    }
}

static double get_frame_ms(int variant) {
    double total_ms = 0;
    for (int scene = 0; scene < SCENES; scene++) {
        total_ms += least_ms[variant][scene];
    }
    return total_ms / SCENES;
}

static double compute_added_percent(int variant) {
    return 100 * (get_frame_ms(variant) / get_frame_ms(PLAIN) - 1);
}

int main(void) {
    if (!is_installed("glmark2")) {
        puts("skipped: glmark2 is not installed");
        return SKIPPED;
    }
    int variants = is_installed("mangohud") ? VARIANTS : MANGOHUD;
    for (uint64_t round = bench_scale_count(10); round > 0; round--) {
        for (int variant = 0; variant < variants; variant++) {
            run_variant(variant);
        }
    }
    double peer = variants == VARIANTS ? compute_added_percent(MANGOHUD) : 0;
    bench_print_row("glmark2: frame time", get_frame_ms(PLAIN), "ms", 0);
    bench_print_row("glmark2: added by zoe record", compute_added_percent(RECORDED), "%",
                    peer > 0 && peer < 2 ? peer : 2);
    bench_print_row("glmark2: added by zoe run --overlay", compute_added_percent(OVERLAY), "%", 0);
    if (variants == VARIANTS) {
        bench_print_row("glmark2: added by MangoHud", peer, "%", 0);
    }
    return bench_get_exit_status();
}

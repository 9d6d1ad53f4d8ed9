#include "tests/bench/zones/measure.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <zoe/zoe.h>

#include "tests/bench/zones/workloads.h"

#define MAX_RUNS 9
#define MAX_THREADS 64

static const workload *selected;
static atomic_long frames_left;
static _Atomic uint64_t thread_ns;

static void *run_frames(void *unused) {
    double start = bench_get_thread_cpu_ns();
    while (atomic_fetch_sub(&frames_left, 1) > 0) {
        selected->frame();
    }
    thread_ns += (uint64_t)(bench_get_thread_cpu_ns() - start);
    return unused;
}

int run_workload(char **arguments) {
    pthread_t threads[MAX_THREADS] = {0};
    selected = find_workload(arguments[1]);
    frames_left = strtol(arguments[2], nullptr, 10);
    zoe_start(nullptr);
    for (size_t i = 0; i < selected->threads; i++) {
        pthread_create(&threads[i], nullptr, run_frames, nullptr);
    }
    run_frames(nullptr);
    for (size_t i = 0; i < selected->threads; i++) {
        pthread_join(threads[i], nullptr);
    }
    zoe_stop();
    printf("%f %f\n", (double)thread_ns, bench_get_peak_mib());
    return 0;
}

measurement measure_workload(const char *name, uint64_t zones, size_t runs) {
    uint64_t frames = bench_scale_count(zones / BENCH_ZONES_PER_FRAME);
    double count = (double)(frames * BENCH_ZONES_PER_FRAME);
    double thread[MAX_RUNS], all[MAX_RUNS], bytes[MAX_RUNS], program[MAX_RUNS], recorder[MAX_RUNS];
    char frames_text[32];
    snprintf(frames_text, sizeof frames_text, "%lu", frames);
    for (size_t run = 0; run < runs; run++) {
        bench_usage usage = BENCH_RUN("zoe", "record", "-q", "-o", "bench.zoe", "--",
                                      bench_get_own_path(), name, frames_text);
        char *rest;
        thread[run] = strtod(usage.output, &rest) / count;
        program[run] = strtod(rest, nullptr);
        all[run] = usage.cpu_ns / count;
        bytes[run] = bench_get_file_bytes("bench.zoe") / count;
        recorder[run] = usage.own_peak_mib;
        remove("bench.zoe");
    }
    return (measurement){bench_get_median(thread, runs), bench_get_median(all, runs),
                         bench_get_median(bytes, runs), bench_get_median(program, runs),
                         bench_get_median(recorder, runs)};
}

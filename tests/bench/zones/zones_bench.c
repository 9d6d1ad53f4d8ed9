/* The headline: what a zone costs in time, bytes and memory. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zoe/stats.h>

#include "tests/bench/zones/measure.h"
#include "tests/bench/zones/workloads.h"

#define ZONES 20000000
#define RUNS 5
#define PACED_FRAMES 300

static long count_preemptions(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nivcsw;
}

/* The longest time between two zones in a frame of 100,000, or 0 if the thread was preempted. */
static double measure_longest_step_ns(bool records) {
    long before = count_preemptions();
    double longest = 0, last = bench_get_wall_ns();
    for (int i = 0; i <= 100000; i++) {
        if (records && i < 100000) {
            ZOE_ZONE("step");
        } else if (records) {
            ZOE_FRAME();
        }
        double now = bench_get_wall_ns();
        longest = now - last > longest ? now - last : longest;
        last = now;
    }
    return count_preemptions() == before ? longest : 0;
}

/* Interrupts and a hypervisor hold up any thread, so the same loop also runs with no zones. */
static void measure_stalls(void) {
    static double longest[2][PACED_FRAMES];
    size_t counts[2] = {0};
    for (uint64_t frame = 0; frame < bench_scale_count(PACED_FRAMES) && frame < PACED_FRAMES;
         frame++) {
        double start = bench_get_wall_ns();
        for (int records = 0; records < 2; records++) {
            longest[records][counts[records]] = measure_longest_step_ns(records);
            counts[records] += longest[records][counts[records]] > 0;
        }
        double left_ns = start + 16e6 - bench_get_wall_ns();
        usleep(left_ns > 0 ? (useconds_t)(left_ns / 1e3) : 0);
    }
    if (!counts[0] || !counts[1]) {
        bench_fail("every frame was preempted; try again on a quiet machine");
    }
    bench_print_row("a frame's longest hold-up, median",
                    bench_get_median(longest[1], counts[1]) / 1e3, "us", 20);
    bench_print_row("  with no zones", bench_get_median(longest[0], counts[0]) / 1e3, "us", 0);
    bench_print_row("a frame's longest hold-up, p99",
                    bench_get_percentile(longest[1], counts[1], 0.99) / 1e3, "us", 0);
    bench_print_row("  with no zones", bench_get_percentile(longest[0], counts[0], 0.99) / 1e3,
                    "us", 0);
}

static void measure_idling(void) {
    sleep(1);
    double cpu = bench_get_process_cpu_ns(), wall = bench_get_wall_ns();
    sleep(4);
    bench_print_row("an idle program",
                    100 * (bench_get_process_cpu_ns() - cpu) / (bench_get_wall_ns() - wall),
                    "% of a core", 0.1);
}

static void measure_reading(void) {
    constexpr int READS = 200000;
    zoe_frame_stats frame;
    zoe_window_stats window;
    zoe_zone_stats zones[ZOE_STATS_MAX_ZONES];
    for (int i = 0; i < 3; i++) {
        find_workload("watched")->frame();
        find_workload("few names")->frame();
    }
    zoe_flush();
    double start = bench_get_thread_cpu_ns();
    for (int i = 0; i < READS; i++) {
        zoe_stats_frames(&frame, 1);
        zoe_stats_window(&window);
        zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, zones, ZOE_STATS_MAX_ZONES);
    }
    bench_print_row("reading a frame, the window and 32 zones",
                    (bench_get_thread_cpu_ns() - start) / READS, "ns", 1000);
}

static void measure_zones(void) {
    measurement empty = measure_workload("empty", ZONES, RUNS);
    measurement watched = measure_workload("watched", ZONES, RUNS);
    measurement tenfold = measure_workload("empty", (uint64_t)10 * ZONES, 1);
    bench_print_floor_row("a zone, on its thread", empty.thread_ns, 1.08);
    bench_print_floor_row("  joined by ZOE_NEXT", measure_workload("joined", ZONES, RUNS).thread_ns,
                          0.6);
    bench_print_floor_row("  with statistics and spike capture", watched.thread_ns, 1.15);
    bench_print_floor_row("a zone, all threads and processes", empty.all_ns, 1.4);
    bench_print_floor_row("  with statistics and spike capture", watched.all_ns, 1.9);
    bench_print_floor_row("  at ten times the zones", tenfold.all_ns, 1.4);
    double calls_ns = measure_workload("bare", (uint64_t)10 * ZONES, 3).thread_ns;
    bench_print_row("a zone while paused, over the bare call",
                    measure_workload("paused", (uint64_t)10 * ZONES, 3).thread_ns - calls_ns, "ns",
                    2);
    bench_print_row("  the bare call", calls_ns, "ns", 0);
    bench_print_row("bytes per zone, empty", empty.bytes, "B", 0.55);
    bench_print_row("bytes per zone, busy", measure_workload("busy", ZONES, 1).bytes, "B", 0.87);
    bench_print_row("the program's memory", empty.program_mib, "MiB", 48);
    bench_print_row("  at ten times the zones", tenfold.program_mib, "MiB", 48);
    bench_print_row("the recorder's memory", empty.recorder_mib, "MiB", 32);
    bench_print_row("  at ten times the zones", tenfold.recorder_mib, "MiB", 32);
}

int main(int count, char **arguments) {
    if (count == 3) {
        return run_workload(arguments);
    }
    if (count == 2) {
        zoe_start(nullptr);
        measure_stalls();
        measure_idling();
        measure_reading();
        return bench_get_exit_status() || strcmp(arguments[1], "missed") == 0;
    }
    measure_zones();
    fflush(stdout);
    /* The rest is measured from inside a recorded program, whose rows and status are forwarded. */
    execlp("zoe", "zoe", "record", "-q", "-o", "inside.zoe", "--", bench_get_own_path(),
           bench_get_exit_status() ? "missed" : "met", nullptr);
    bench_fail("cannot run zoe");
}

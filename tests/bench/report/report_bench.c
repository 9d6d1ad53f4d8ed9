/* The time and memory of zoe report, diff and trim. `report_bench shape N FILE` writes one of the
 * odd captures, for a profiler to be pointed at. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zoe/zoe.h>

#include "tests/bench/report/shapes.h"
#include "tests/bench/support/bench.h"

#define RUNS 3
#define WALL_TARGET 0.15
#define MEMORY_TARGET_MIB 64

static const char tool[] = TEST_BIN_DIR "/zoe";
static int busy;

#define LEAF(name)                          \
    BENCH_NOINLINE static void name(void) { \
        ZOE_BEGIN(#name);                   \
        if (busy) {                         \
            bench_do_busy_work();           \
        }                                   \
        ZOE_END();                          \
    }

LEAF(move)
LEAF(collide)
LEAF(animate)

BENCH_NOINLINE static void run_update(void) {
    ZOE_BEGIN("update");
    move();
    collide();
    animate();
    ZOE_END();
}

static uint64_t run_standard_frames(void) {
    return bench_scale_count((busy ? 50000000u : 100000000u) / BENCH_ZONES_PER_FRAME);
}

static void run_standard_workload(void) {
    for (uint64_t frame = run_standard_frames(); frame--;) {
        for (int call = 0; call < BENCH_CALLS_PER_FRAME; call++) {
            run_update();
        }
        ZOE_FRAME();
    }
}

static void measure_command(const char *name, double zones, double target,
                            const char *const *command) {
    double wall_ns[RUNS], cpu_ns[RUNS];
    double peak_mib = 0;
    for (int i = 0; i < RUNS; i++) {
        bench_usage usage = bench_run(command);
        wall_ns[i] = usage.wall_ns / zones;
        cpu_ns[i] = usage.cpu_ns / zones;
        peak_mib = usage.peak_mib > peak_mib ? usage.peak_mib : peak_mib;
    }
    printf("%s (%.3g million zones)\n", name, zones / 1e6);
    bench_print_floor_row("  wall time per zone", bench_get_median(wall_ns, RUNS), target);
    bench_print_floor_row("  CPU time per zone", bench_get_median(cpu_ns, RUNS), 0);
    bench_print_row("  peak memory", peak_mib, "MiB", MEMORY_TARGET_MIB);
}

static void time_once(const char *name, double zones, const char *const *command) {
    bench_print_floor_row(name, bench_run(command).wall_ns / zones, 0);
}

#define MEASURE(name, zones, target, ...) \
    measure_command(name, zones, target, (const char *const[]){tool, __VA_ARGS__, nullptr})

static double record_standard_workload(const char *path) {
    BENCH_RUN(tool, "record", "--quiet", "--force", "-o", path, "--", bench_get_own_path(),
              busy ? "busy" : "empty");
    return (double)run_standard_frames() * BENCH_ZONES_PER_FRAME;
}

int main(int argc, char **argv) {
    if (argc == 4) {
        printf("%llu\n", (unsigned long long)write_shape(strtoul(argv[2], nullptr, 10), argv[3]));
        return 0;
    }
    if (argc == 2) {
        busy = strcmp(argv[1], "busy") == 0;
        run_standard_workload();
        return 0;
    }
    const char *path = "report_bench.zoe";
    const char *output_path = "report_bench_part.zoe";
    double zones = record_standard_workload(path);
    MEASURE("report, the empty workload", zones, WALL_TARGET, "report", path);
    MEASURE("report with a zone budget", zones, 0, "report", path, "--zone-budget=update=1");
    MEASURE("diff", 2 * zones, 0, "diff", path, path);
    busy = 1;
    zones = record_standard_workload(path);
    MEASURE("report, the busy workload", zones, WALL_TARGET, "report", path);
    for (size_t shape = 0; get_shape_name(shape); shape++) {
        char number[16];
        snprintf(number, sizeof number, "%zu", shape);
        unlink(path);
        zones = strtod(BENCH_RUN(bench_get_own_path(), "shape", number, path).output, nullptr);
        MEASURE(get_shape_name(shape), zones, 0, "report", path);
        time_once("  diff", 2 * zones, (const char *const[]){tool, "diff", path, path, nullptr});
        time_once(
            "  trim", zones,
            (const char *const[]){tool, "trim", path, "--warmup=1", "-fo", output_path, nullptr});
        if (strstr(get_shape_name(shape), "million frames")) {
            time_once("  export to HTML", zones,
                      (const char *const[]){tool, "export", path, "--format=html", "-fo",
                                            output_path, nullptr});
        }
    }
    unlink(path);
    unlink(output_path);
    return bench_get_exit_status();
}

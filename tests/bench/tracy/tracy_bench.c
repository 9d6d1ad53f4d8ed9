/* Tracy's API on Zoetrope: CPU time on the measured thread, under zoe record. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <tracy/TracyC.h>

#include "tests/bench/support/bench.h"

#define RUNS 21
#define FILE_NAME "engine/renderer/passes/shadow_cascades.c"

#define THROUGH_FUNCTIONS(zone, name)                                                    \
    static const zoe_tracy_location location = {name, __func__, FILE_NAME, __LINE__, 0}; \
    TracyCZoneCtx zone = ___tracy_emit_zone_begin_callstack(&location, 0, 1)
#define AT_RUN_TIME(zone, name)                                                      \
    TracyCZoneCtx zone = ___tracy_emit_zone_begin_alloc(                             \
        ___tracy_alloc_srcloc_name(__LINE__, FILE_NAME, strlen(FILE_NAME), __func__, \
                                   strlen(__func__), name, strlen(name), 0),         \
        1)
#define THROUGH_MACROS(zone, name) TracyCZoneN(zone, name, 1)

/* The standard workload, as a function that makes four zones. */
#define WORKLOAD(function, begin, end, parent_name, leaf_name) \
    BENCH_NOINLINE static void function##_leaf(void) {         \
        begin(zone, leaf_name);                                \
        end(zone);                                             \
    }                                                          \
    BENCH_NOINLINE static void function(void) {                \
        begin(zone, parent_name);                              \
        function##_leaf();                                     \
        function##_leaf();                                     \
        function##_leaf();                                     \
        end(zone);                                             \
    }

WORKLOAD(functions, THROUGH_FUNCTIONS, ___tracy_emit_zone_end, "update entities", "collide")
WORKLOAD(long_names, THROUGH_FUNCTIONS, ___tracy_emit_zone_end,
         "engine::renderer::ShadowCascades::update_visible_casters",
         "engine::physics::BroadPhase::collide_with_static_geometry")
WORKLOAD(run_time, AT_RUN_TIME, ___tracy_emit_zone_end, "update entities", "collide")
WORKLOAD(macros, THROUGH_MACROS, TracyCZoneEnd, "update entities", "collide")

static void emit_plots(void) {
    TracyCPlot("entities", 1.5);
}

static void emit_allocations(void) {
    static char block;
    TracyCAllocN(&block, 64, "frame arena");
    TracyCFreeN(&block, "frame arena");
}

static void switch_fibers(void) {
    TracyCFiberEnter("job");
    TracyCFiberLeave;
}

static TracyCLockCtx mutex;

static void emit_locks(void) {
    TracyCLockBeforeLock(mutex);
    TracyCLockAfterLock(mutex);
    TracyCLockAfterUnlock(mutex);
}

static void emit_gpu_zones(void) {
    static const zoe_tracy_location location = {"pass", __func__, FILE_NAME, __LINE__, 0};
    ___tracy_emit_gpu_zone_begin((struct ___tracy_gpu_zone_begin_data){(uintptr_t)&location, 0});
    ___tracy_emit_gpu_zone_end((struct ___tracy_gpu_zone_end_data){1});
    int64_t now = zoe_now_ns();
    ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){now - 1, 0});
    ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){now, 1});
}

static void measure_workload(const char *name, void (*work)(void), int events, double target) {
    uint64_t frames = bench_scale_count(20);
    double runs[RUNS];
    for (int run = 0; run < RUNS; run++) {
        double start = bench_get_thread_cpu_ns();
        for (uint64_t frame = 0; frame < frames; frame++) {
            for (int call = 0; call < BENCH_CALLS_PER_FRAME; call++) {
                work();
            }
            TracyCFrameMark;
        }
        runs[run] = (bench_get_thread_cpu_ns() - start) / (double)frames;
    }
    bench_print_floor_row(name, bench_get_median(runs, RUNS) / (events * BENCH_CALLS_PER_FRAME),
                          target);
}

int main(int argc, char **argv) {
    if (argc == 1) {
        execlp("zoe", "zoe", "record", "-o", "tracy.zoe", "--", argv[0], "recorded", nullptr);
        bench_fail("cannot run zoe");
    }
    bench_get_floor_ns();
    measure_workload("a zone through Tracy's C functions", functions, 4, 1.3);
    measure_workload("the same, with names of 56 bytes", long_names, 4, 0);
    measure_workload("a zone whose location is built at run time", run_time, 4, 2);
    measure_workload("a zone through our headers' macros", macros, 4, 1.15);
    measure_workload("a plotted value", emit_plots, 1, 0);
    measure_workload("an allocation or a free, in a named pool", emit_allocations, 2, 0);
    measure_workload("a fiber switch", switch_fibers, 2, 0);
    TracyCLockAnnounce(mutex);
    measure_workload("a lock and an unlock", emit_locks, 1, 0);
    TracyCLockTerminate(mutex);
    ___tracy_emit_gpu_new_context((struct ___tracy_gpu_new_context_data){zoe_now_ns(), 1});
    measure_workload("an outermost GPU zone and its two times", emit_gpu_zones, 1, 0);
    return bench_get_exit_status();
}

#include "tests/bench/zones/workloads.h"

#include <stdio.h>
#include <string.h>
#include <zoe/stats.h>

#include "tests/bench/support/bench.h"

#define REPEAT(count) for (int i = 0; i < (count); i++)
#define EACH REPEAT(BENCH_ZONES_PER_FRAME)

/* The standard workload, with zones made by `begin` and `end`. */
#define LEAF(name, begin, work, end)        \
    BENCH_NOINLINE static void name(void) { \
        begin(#name);                       \
        work;                               \
        end();                              \
    }
#define STANDARD(name, begin, work, end)                                  \
    LEAF(name##_a, begin, work, end)                                      \
    LEAF(name##_b, begin, work, end)                                      \
    LEAF(name##_c, begin, work, end)                                      \
    LEAF(name##_parent, begin, (name##_a(), name##_b(), name##_c()), end) \
    static void name##_zones(void) {                                      \
        REPEAT(BENCH_CALLS_PER_FRAME) name##_parent();                    \
    }                                                                     \
    static void name(void) {                                              \
        name##_zones();                                                   \
        ZOE_FRAME();                                                      \
    }

#define BEGIN_BY_CALL(name) \
    static zoe_site site;   \
    zoe_begin(site ? site : (site = zoe_site_named(0, name, ZOE_STRLEN)))

#define NOTHING(...) __asm__ volatile("")

STANDARD(bare, NOTHING, , NOTHING)
STANDARD(empty, ZOE_BEGIN, , ZOE_END)
STANDARD(busy, ZOE_BEGIN, bench_do_busy_work(), ZOE_END)
STANDARD(functions, BEGIN_BY_CALL, , zoe_end)
STANDARD(texts, ZOE_BEGIN, zoe_zone_text("entity 1234 of the docks", 24), ZOE_END)
STANDARD(values, ZOE_BEGIN, ZOE_VALUE(42), ZOE_END)

static void run_joined(void) {
    ZOE_BEGIN("first");
    REPEAT(BENCH_CALLS_PER_FRAME) {
        ZOE_NEXT("a");
        ZOE_NEXT("b");
        ZOE_NEXT("c");
        ZOE_NEXT("d");
    }
    ZOE_END();
    ZOE_FRAME();
}

static void run_paused(void) {
    zoe_pause();
    empty();
}

static void run_watched(void) {
    zoe_zone_stats zones[8];
    zoe_frame_stats frame;
    zoe_spike_threshold(1000, 0);
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_RECENT, zones, 8);
    zoe_stats_worst_frame(&frame, nullptr, 0);
    zoe_stats_frames(&frame, 1);
    empty();
}

BENCH_NOINLINE static void enter_nested_zones(int depth) {
    ZOE_ZONE("descend");
    if (depth > 1) {
        enter_nested_zones(depth - 1);
    }
}

static void run_recursive(void) {
    enter_nested_zones(BENCH_ZONES_PER_FRAME);
    ZOE_FRAME();
}

static void run_named_zones(uint32_t count) {
    static char names[100000][16];
    static uint32_t next;
    EACH {
        next = (next + 7919) % count;
        if (!names[next][0]) {
            snprintf(names[next], sizeof names[next], "entity %07u", next % 100000);
        }
        ZOE_ZONE_NAMED(names[next], 14);
    }
    ZOE_FRAME();
}

static void run_few_names(void) {
    run_named_zones(50);
}

static void run_many_names(void) {
    run_named_zones(100000);
}

static void run_waits(void) {
    EACH {
        ZOE_ZONE_WAIT("fence", ZOE_WAIT_GPU);
    }
    ZOE_FRAME();
}

static void run_tiny_frames(void) {
    EACH ZOE_FRAME();
}

static void run_plots(void) {
    EACH ZOE_PLOT("entities", i);
    ZOE_FRAME();
}

static void run_messages(void) {
    EACH zoe_message(ZOE_LEVEL_INFO, "loaded the level named docks", 28);
    ZOE_FRAME();
}

const workload *find_workload(const char *name) {
    static const workload all[] = {
        {"empty", empty},
        {"bare", bare},
        {"busy", busy},
        {"joined", run_joined},
        {"paused", run_paused},
        {"watched", run_watched},
        {"functions", functions},
        {"texts", texts},
        {"values", values},
        {"recursive", run_recursive},
        {"few names", run_few_names},
        {"many names", run_many_names},
        {"waits", run_waits},
        {"threads", empty_zones, 64},
        {"no frames", empty_zones},
        {"tiny frames", run_tiny_frames},
        {"plots", run_plots},
        {"messages", run_messages},
    };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (strcmp(all[i].name, name) == 0) {
            return &all[i];
        }
    }
    bench_fail("there is no workload '%s'", name);
}

/* What tracked functions, recorded allocations and sampling cost. It runs itself under
 * `zoe record`, with the name of a workload. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zoe/memory.h>

#include "tests/bench/probes/workloads.h"

#define ROUNDS 5
#define CALLS 8000000
#define BLOCKS 2000000
#define STEPS 800000000
#define LIVE_BLOCKS 65536
#define THREADS 64
#define CAPTURE "probes.zoe"

static double run_pool(uint64_t count) {
    static char arena[4096];
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t i = 0; i < count; i++) {
        ZOE_ALLOCATED("arena", arena + i % 64 * 64, 16 + i % 48);
        ZOE_FREED("arena", arena + i % 64 * 64);
    }
    return (bench_get_thread_cpu_ns() - start_ns) / (double)count;
}

static double run_malloc(uint64_t count) {
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t i = 0; i < count; i++) {
        free(malloc(16 + i % 200));
    }
    return (bench_get_thread_cpu_ns() - start_ns) / (double)count;
}

/* Blocks of random sizes are freed in a random order. */
static inline double free_randomly(uint64_t count, bool reads_counter) {
    static void *live[LIVE_BLOCKS];
    uint64_t random = 1;
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t i = 0; i < count; i++) {
        random = random * 6364136223846793005u + 1;
        void **block = &live[(random >> 32) % LIVE_BLOCKS];
        if (reads_counter) {
            bench_read_counter();
        }
        free(*block);
        *block = malloc(16 + (random >> 56));
        if (reads_counter) {
            bench_read_counter();
        }
    }
    return (bench_get_thread_cpu_ns() - start_ns) / (double)count;
}

static double run_scattered(uint64_t count) {
    return free_randomly(count, false);
}

/* A read of the counter keeps the allocator's cache misses from overlapping. */
static double run_scattered_floor(uint64_t count) {
    return free_randomly(count, true);
}

typedef struct thread_task {
    pthread_t thread;
    uint64_t count;
    double ns;
} thread_task;

static void *run_thread_task(void *argument) {
    thread_task *own = argument;
    own->ns = run_malloc(own->count);
    return nullptr;
}

static double run_threads(uint64_t count) {
    thread_task shares[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        shares[i].count = count / THREADS + 1;
        if (pthread_create(&shares[i].thread, nullptr, run_thread_task, &shares[i]) != 0) {
            bench_fail("no thread");
        }
    }
    double ns = 0;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(shares[i].thread, nullptr);
        ns += shares[i].ns / THREADS;
    }
    return ns;
}

static const struct {
    const char *name;
    double (*run)(uint64_t count);
    uint64_t count;
} workloads[] = {{"standard", run_standard_calls, CALLS},
                 {"recursive", run_recursive_calls, CALLS},
                 {"distinct", run_distinct_calls, CALLS},
                 {"pool", run_pool, BLOCKS},
                 {"malloc", run_malloc, BLOCKS},
                 {"scattered", run_scattered, BLOCKS},
                 {"scattered floor", run_scattered_floor, BLOCKS},
                 {"threads", run_threads, BLOCKS},
                 {"shallow", run_shallow_stack, STEPS},
                 {"deep", run_deep_stack, STEPS},
                 {"signals", run_bare_signals, STEPS}};

/* The median metric of a workload: alone, or recorded with an option. */
static double measure_median(const char *workload, const char *option) {
    double results[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++) {
        bench_usage usage = option
                                ? BENCH_RUN("zoe", "record", "-qf", "--no-counters", "-o", CAPTURE,
                                            option, "--", bench_get_own_path(), workload)
                                : BENCH_RUN(bench_get_own_path(), workload);
        results[i] = strtod(usage.output, nullptr);
    }
    return bench_get_median(results, ROUNDS);
}

static double measure_added_cost(const char *workload, const char *option) {
    double alone = measure_median(workload, nullptr);
    return measure_median(workload, option) - alone;
}

static void print_analysis(const char *name) {
    double blocks = (double)bench_scale_count(BLOCKS);
    bench_print_floor_row(name, BENCH_RUN("zoe", "report", CAPTURE).cpu_ns / blocks, 0);
    bench_print_row("  in the capture", bench_get_file_bytes(CAPTURE) / blocks, "bytes", 0);
}

int main(int count, char **arguments) {
    for (size_t i = 0; count == 2 && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(arguments[1], workloads[i].name) == 0) {
            printf("%f\n", workloads[i].run(bench_scale_count(workloads[i].count)));
            return 0;
        }
    }
    /* Alone, the program has the C library's empty hooks. */
    bench_print_floor_row("a tracked call", measure_median("standard", "--track=timed_*"), 1.3);
    bench_print_floor_row("  2,000 deep", measure_median("recursive", "--track=timed_*"), 0);
    bench_print_floor_row("  of 1,024 functions", measure_median("distinct", "--track=timed_*"), 0);
    bench_print_row("an untracked call, over empty hooks",
                    measure_added_cost("standard", "--track=run_*"), "ns", 3);
    bench_print_row("  of 1,024 functions", measure_added_cost("distinct", "--track=run_*"), "ns",
                    0);

    bench_print_floor_row("an allocation and its free, in a pool",
                          measure_median("pool", "--no-inject"), 2);
    bench_print_floor_row("added to malloc and free", measure_added_cost("malloc", "--allocs"), 2);
    print_analysis("  zoe report");
    bench_print_floor_row("added with scattered blocks",
                          measure_added_cost("scattered", "--allocs"), 0);
    bench_print_floor_row(
        "  by two bare reads of the counter",
        measure_median("scattered floor", nullptr) - measure_median("scattered", nullptr), 0);
    print_analysis("  zoe report");
    bench_print_floor_row("added on 64 threads", measure_added_cost("threads", "--allocs"), 0);
    print_analysis("  zoe report");

    bench_print_row("sampling at 1 kHz, 20 calls deep", measure_added_cost("shallow", "--sample"),
                    "%", 2);
    bench_print_row("  of which the system's timer and signal",
                    measure_median("signals", nullptr) - measure_median("shallow", nullptr), "%",
                    0);
    bench_print_row("  200 calls and 55 KiB deep", measure_added_cost("deep", "--sample"), "%", 0);
    return bench_get_exit_status();
}

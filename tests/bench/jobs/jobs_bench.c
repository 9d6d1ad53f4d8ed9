/* What fibers, jobs and locks cost under `zoe record`, apart from the engine's own switch or mutex.
 */
#include <stdio.h>
#include <string.h>
#include <zoe/jobs.h>
#include <zoe/locks.h>

#include "tests/bench/zones/measure.h"
#include "tests/bench/zones/workloads.h"

#define FIBERS 250

static const zoe_fiber *get_fibers(void) {
    static zoe_fiber all[FIBERS];
    for (size_t i = 0; !all[FIBERS - 1]; i++) {
        all[i] = zoe_fiber_create("job", ZOE_STRLEN);
    }
    return all;
}

/* Each frame's switches are among fibers that have `depth` zones open. */
static void switch_at_depth(int depth) {
    static bool opened;
    const zoe_fiber *all = get_fibers();
    for (int i = 0; !opened && i < FIBERS * depth; i++) {
        zoe_fiber_switch(all[i % FIBERS]);
        ZOE_BEGIN("job");
    }
    opened = true;
    for (int round = 0; round < BENCH_ZONES_PER_FRAME / FIBERS; round++) {
        for (int i = 0; i < FIBERS; i++) {
            zoe_fiber_switch(all[i]);
        }
    }
}

static void run_shallow_switches(void) {
    switch_at_depth(2);
}

static void run_deep_switches(void) {
    switch_at_depth(10);
}

static void run_zones_on_fiber(void) {
    zoe_fiber_switch(get_fibers()[0]);
    for (int i = 0; i < BENCH_ZONES_PER_FRAME; i++) {
        ZOE_ZONE("work");
    }
}

static void run_jobs(void) {
    static uint64_t id;
    for (int i = 0; i < BENCH_ZONES_PER_FRAME; i++) {
        zoe_job_queued(++id);
        zoe_job_started(id);
        zoe_job_finished(id);
    }
}

static void acquire_locks(uint32_t flags) {
    zoe_lock lock = zoe_lock_create("lock", ZOE_STRLEN);
    for (int i = 0; i < BENCH_ZONES_PER_FRAME; i++) {
        if (flags) {
            zoe_lock_waiting(lock);
        }
        zoe_lock_acquired(lock, (uintptr_t)&lock, flags);
        zoe_lock_released(lock, (uintptr_t)&lock);
    }
}

static void run_uncontended_locks(void) {
    acquire_locks(0);
}

static void run_contended_locks(void) {
    acquire_locks(ZOE_LOCK_WAITED);
}

static const struct {
    workload work;
    double target;
} rows[] = {
    {{"a fiber switch, 2 zones open on each", run_shallow_switches}, 1.2},
    {{"a fiber switch, 10 zones open on each", run_deep_switches}},
    {{"a zone on a fiber", run_zones_on_fiber}},
    {{"a job queued, started and finished", run_jobs}},
    {{"an uncontended lock and unlock", run_uncontended_locks}, 1.7},
    {{"a lock and unlock with a wait", run_contended_locks}},
};

const workload *find_workload(const char *name) {
    size_t i = 0;
    while (strcmp(rows[i].work.name, name) != 0) {
        i++;
    }
    return &rows[i].work;
}

int main(int count, char **arguments) {
    if (count == 3) {
        return run_workload(arguments);
    }
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        measurement cost = measure_workload(rows[i].work.name, 5000000, 3);
        bench_print_floor_row(rows[i].work.name, cost.thread_ns, rows[i].target);
        bench_print_floor_row("  in all threads and processes", cost.all_ns, 0);
        bench_print_row("  in the file", cost.bytes, "bytes", 0);
    }
    return bench_get_exit_status();
}

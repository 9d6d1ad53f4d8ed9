/* Simulated time, and GPU counters that run on it. Compile fake_clock.c into the test program: it
 * replaces clock_gettime for the whole process. */
#ifndef ZOE_TESTS_CORE_GPU_FAKE_CLOCK_H
#define ZOE_TESTS_CORE_GPU_FAKE_CLOCK_H

#include <stdint.h>

/* Freezes CLOCK_MONOTONIC, and sets ZOE_CLOCK=os. Call it before the profiler starts. From then on
 * only fake_clock_advance moves time, so the drain runs only when the queue fills and in
 * zoe_stop. */
void fake_clock_start(void);
/* Lets time run again, from where the simulation left it. */
void fake_clock_stop(void);
void fake_clock_advance(int64_t ns);
int64_t fake_clock_get_time_ns(void);

typedef struct fake_counter {
    uint64_t offset;  /* its value at `origin_ns` */
    double period;    /* nominal nanoseconds per tick */
    double drift_ppm; /* positive runs fast */
    uint32_t bits;
    int64_t origin_ns;
} fake_counter;

uint64_t fake_counter_read_at(const fake_counter *counter, int64_t ns);

#endif

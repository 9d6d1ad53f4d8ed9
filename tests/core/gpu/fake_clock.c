#include "fake_clock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000

static _Atomic int64_t frozen_ns; /* 0 while time runs */
static _Atomic int64_t offset_ns; /* how far running time is ahead of the system's */

static int64_t get_system_time_ns(void) {
    struct timespec time;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
}

int64_t fake_clock_get_time_ns(void) {
    int64_t frozen = frozen_ns;
    return frozen ? frozen : get_system_time_ns() + offset_ns;
}

void fake_clock_start(void) {
    setenv("ZOE_CLOCK", "os", 1);
    frozen_ns = fake_clock_get_time_ns();
}

void fake_clock_stop(void) {
    offset_ns = fake_clock_get_time_ns() - get_system_time_ns();
    frozen_ns = 0;
}

void fake_clock_advance(int64_t ns) {
    atomic_fetch_add(frozen_ns ? &frozen_ns : &offset_ns, ns);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time) {
    if (clock != CLOCK_MONOTONIC) {
        return (int)syscall(SYS_clock_gettime, clock, time);
    }
    int64_t now = fake_clock_get_time_ns();
    *time = (struct timespec){now / NS_PER_S, now % NS_PER_S};
    return 0;
}

uint64_t fake_counter_read_at(const fake_counter *counter, int64_t ns) {
    long double ticks =
        (long double)(ns - counter->origin_ns) * (1 + counter->drift_ppm / 1e6L) / counter->period;
    int64_t floor_ticks = (int64_t)ticks;
    floor_ticks -= (long double)floor_ticks > ticks;
    uint32_t bits = counter->bits ? counter->bits : 64;
    return (counter->offset + (uint64_t)floor_ticks) & (UINT64_MAX >> (64 - bits));
}

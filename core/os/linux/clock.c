#include "core/os/clock.h"

#include <errno.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "core/os/cancellation.h"
#include "core/os/file.h"
#include "core/os/linux/common.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/"

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * ZOE_NS_PER_S + time.tv_nsec;
}

int64_t zoe_os_get_time_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t zoe_os_get_unix_time_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

void zoe_os_sleep(int64_t ns) {
    ZOE_DISABLE_CANCELLATION();
    struct timespec deadline = zoe_linux_timespec_from_ns(zoe_os_get_time_ns() + ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == EINTR) {
    }
}

/* The kernel compares the cores' counters, and stops using a source that is unstable. */
static bool is_kernel_clocksource(const char *source) {
    char current[64];
    zoe_os_read_text(CLOCKSOURCE "current_clocksource", current, sizeof current);
    current[strcspn(current, "\n")] = '\0';
    return strcmp(current, source) == 0;
}

#if defined(__x86_64__)

const char *zoe_os_get_counter_name(void) {
    const unsigned power_leaf = 0x80000007;
    const unsigned invariant_bit = 1u << 8;
    unsigned eax, ebx, ecx, edx;
    bool is_invariant = __get_cpuid(power_leaf, &eax, &ebx, &ecx, &edx) && (edx & invariant_bit);
    return is_invariant && is_kernel_clocksource("tsc") ? "tsc" : nullptr;
}

uint64_t zoe_os_read_counter(void) {
    return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

/* The architecture requires a fixed rate. */
const char *zoe_os_get_counter_name(void) {
    return is_kernel_clocksource("arch_sys_counter") ? "cntvct" : nullptr;
}

uint64_t zoe_os_read_counter(void) {
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

#else
#error "Zoetrope runs on x86-64 and AArch64"
#endif

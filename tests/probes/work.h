/* Known amounts of CPU work, for the probes' test programs. */
#ifndef ZOE_TESTS_PROBES_WORK_H
#define ZOE_TESTS_PROBES_WORK_H

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* A function that keeps its name, and is not merged with another that does the same. */
#if defined(__clang__)
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif
#define ALWAYS_INLINE __attribute__((always_inline, no_instrument_function)) static inline

ALWAYS_INLINE int64_t get_thread_cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Uses `ms` milliseconds of CPU time, whatever the machine's load. */
ALWAYS_INLINE void spin_ms(int ms) {
    for (int64_t end_us = get_thread_cpu_us() + ms * INT64_C(1000); get_thread_cpu_us() < end_us;) {
        for (unsigned i = 0; i < 200000; i++) {
            __asm__ volatile("");
        }
    }
}

/* Loads a build of plugin.c, has it make `calls` calls of `ms` each, and unloads it. */
ALWAYS_INLINE void run_plugin(const char *path, int calls, int ms) {
    void *plugin = dlopen(path, RTLD_NOW);
    void *symbol = plugin ? dlsym(plugin, "plugin_run") : nullptr;
    if (!symbol) {
        abort();
    }
    void (*run)(int, int);
    memcpy(&run, &symbol, sizeof run);
    run(calls, ms);
    dlclose(plugin);
}

void plugin_run(int calls, int ms);

#endif

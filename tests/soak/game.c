/* Runs frames until its stdin closes, with threads, fibers and names that come and go. A byte on
 * stdin brings a burst of noise. It prints its pid, and at the end its zones and its messages. */
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zoe/jobs.h>
#include <zoe/stats.h>

static atomic_ulong zones, messages;

static void *run_job(void *unused) {
    zoe_fiber fiber = zoe_fiber_create("job", ZOE_STRLEN);
    zoe_fiber_switch(fiber);
    for (int i = 0; i < 500; i++) {
        char name[16];
        snprintf(name, sizeof name, "work %d", i);
        ZOE_ZONE_NAMED(name, ZOE_STRLEN);
        if (i % 100 == 0) {
            zoe_fiber_switch(ZOE_NO_FIBER);
            zoe_fiber_switch(fiber);
        }
    }
    zones += 500;
    zoe_fiber_destroy(fiber);
    return unused;
}

/* Several times the history, and nothing that compresses. */
static void make_noise(void) {
    static uint64_t state = 1;
    for (int i = 0; i < 3000; i++, messages++) {
        char text[1024];
        for (size_t j = 0; j < sizeof text; j++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            text[j] = (char)('0' + (state >> 58));
        }
        zoe_message(ZOE_LEVEL_INFO, text, sizeof text);
    }
}

int main(void) {
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (;;) {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, run_job, nullptr) != 0) {
            return 1;
        }
        run_job(nullptr);
        pthread_join(thread, nullptr);
        zoe_zone_stats costliest;
        zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_RECENT, &costliest, 1);
        ZOE_PLOT("zones", (int64_t)zones);
        ZOE_FRAME();
        char byte;
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 16) > 0) {
            if (read(STDIN_FILENO, &byte, 1) != 1) {
                break;
            }
            make_noise();
        }
    }
    dprintf(STDOUT_FILENO, "%lu\n%lu\n", (unsigned long)zones, (unsigned long)messages);
    return 0;
}

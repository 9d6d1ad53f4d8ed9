/* A program that does to its process what real programs do. It is built with and without zones, and
 * whatever it prints must be the same in both builds, with and without zoe. */
#ifndef ZOE_TESTS_HOSTS_HOST_H
#define ZOE_TESTS_HOSTS_HOST_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zoe/zoe.h>

/* Each call of do_work makes this many frames, with one zone named "work" in each. */
#define WORK_ZONES 8

typedef struct scenario {
    const char *name;
    void (*run)(void);
    int work_count; /* calls of do_work that a recorder must get, from all processes */
    enum {
        ANY_BUILD,
        PLAIN_ONLY, /* it enters a namespace, which a linked profiler allows only after zoe_stop */
    } builds;
} scenario;

/* Each ends with an empty entry. */
extern const scenario descriptor_scenarios[], limit_scenarios[], process_scenarios[],
    signal_scenarios[], thread_scenarios[];

/* Set where no thread waits for the profiler to start, so that its queue may still be open. */
extern bool is_start_delayed;

/* It makes events of every kind, allocates, and runs for long enough to be sampled. */
void do_work(void);
void burn_cpu(int milliseconds);
/* Descriptors, signal state, scheduling and more, of the calling thread. */
void print_state(void);
/* Prints its status. */
void wait_for_child(pid_t child);
void run_on_thread(void *(*run)(void *), void *argument);

/* Prints the outcome, which may depend on the user's privileges. */
#define TRY(call) print_outcome(#call, (long)(call))
void print_outcome(const char *call, long result);

#endif

#include "probes/sampling/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/client/emit.h"
#include "core/os/clock.h"
#include "core/os/directory.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/schedule.h"
#include "core/os/thread.h"
#include "probes/sampling/sampler.h"

/* With a perf event, the timer only has to attribute time in the kernel. */
static constexpr int64_t MIN_TICK_WITH_EVENT_NS = 8 * ZOE_NS_PER_MS;
/* Unattributed time is assigned to any tick once it exceeds this many tick periods. */
static constexpr int OVERDUE_TICKS = 4;
/* A thread that runs this long, plus ten periods, without a snapshot is not receiving the signal.
 */
static constexpr int64_t NO_SIGNAL_TIMEOUT_NS = 200 * ZOE_NS_PER_MS;
/* Threads usually set their names early, so new threads are checked more often. */
static constexpr int64_t NEW_THREAD_AGE_NS = 100 * ZOE_NS_PER_MS;
static constexpr int64_t NEW_THREAD_CHECK_INTERVAL_NS = 10 * ZOE_NS_PER_MS;
static constexpr int64_t CHECK_INTERVAL_NS = ZOE_NS_PER_S;

typedef struct sampled_thread {
    uint32_t id;
    uint32_t name;
    int64_t found_ns;
    int64_t check_due_ns;
    uint64_t last_scan;
    bool has_timer;
    timer_t timer;
    int64_t tick_ns;
    void *event;             /* its mapping, or nullptr */
    bool had_event;          /* since the last tick */
    int64_t tick_cpu_ns;     /* the thread's total at the last tick */
    int64_t unattributed_ns; /* CPU time minus the weights of its samples */
} sampled_thread;

static int64_t get_cpu_time_ns(uint32_t thread) {
    return (int64_t)zoe_os_get_thread_cpu_ns(thread);
}

/* The mapping keeps the event alive, so the program has no profiler descriptor that it could
 * close or inherit, or that counts towards its limit. */
static void *open_event(uint32_t thread, int64_t period_ns) {
    struct perf_event_attr config = {.type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof config,
                                     .config = PERF_COUNT_SW_TASK_CLOCK,
                                     .sample_period = (uint64_t)period_ns,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1};
    int descriptor =
        (int)syscall(SYS_perf_event_open, &config, (pid_t)thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) {
        return nullptr;
    }
    void *mapping = MAP_FAILED;
    if (fcntl(descriptor, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)thread}) == 0 &&
        fcntl(descriptor, F_SETSIG, ZOE_SAMPLING_SIGNAL) == 0 &&
        fcntl(descriptor, F_SETFL, O_ASYNC) == 0) {
        mapping = mmap(nullptr, (size_t)getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
    }
    close(descriptor);
    return mapping == MAP_FAILED ? nullptr : mapping;
}

static void start_timers(zoe_sampled_threads *set, sampled_thread *thread) {
    thread->tick_cpu_ns = get_cpu_time_ns(thread->id);
    thread->event = open_event(thread->id, set->period_ns);
    thread->tick_ns =
        thread->event ? ZOE_MAX(2 * set->period_ns, MIN_TICK_WITH_EVENT_NS) : set->period_ns;

    struct sigevent config = {.sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = ZOE_SAMPLING_SIGNAL,
                              .sigev_value.sival_int = ZOE_SAMPLING_COOKIE};
    config._sigev_un._tid = (pid_t)thread->id;
    thread->has_timer =
        timer_create(zoe_os_get_thread_clock(thread->id), &config, &thread->timer) == 0;
    if (thread->has_timer) {
        struct timespec interval = {thread->tick_ns / ZOE_NS_PER_S, thread->tick_ns % ZOE_NS_PER_S};
        timer_settime(thread->timer, 0, &(struct itimerspec){interval, interval}, nullptr);
    } else if (errno != EINVAL && !set->has_warned) {
        set->has_warned = true;
        zoe_sampler_warn("timer_create failed, so a thread may not be sampled: %s",
                         strerror(errno));
    }
}

static void release_thread(sampled_thread *thread) {
    if (thread->has_timer) {
        timer_delete(thread->timer);
    }
    if (thread->event) {
        munmap(thread->event, (size_t)getpagesize());
    }
    free(thread);
}

static void check_thread(zoe_sampled_threads *set, sampled_thread *thread) {
    char name[16];
    zoe_os_read_thread_name(thread->id, name);
    if (!name[0] || strncmp(name, "zoe:", 4) == 0) {
        return;
    }
    const char *display_name = thread->id == zoe_os_get_process_id() ? "main" : name;
    thread->name = zoe_intern_definition(ZOE_DEFINITION_TEXT,
                                         zoe_slice_from_text(display_name, ZOE_STRLEN), 0, 0, 0);
    if (!thread->tick_ns) {
        start_timers(set, thread);
    } else if (!set->has_warned && get_cpu_time_ns(thread->id) - thread->tick_cpu_ns >
                                       NO_SIGNAL_TIMEOUT_NS + 10 * set->period_ns) {
        char path[64], status[2048];
        snprintf(path, sizeof path, "/proc/self/task/%u/status", thread->id);
        zoe_os_read_text(path, status, sizeof status);
        const char *blocked = strstr(status, "SigBlk:");
        if (blocked && strtoull(blocked + 7, nullptr, 16) >> (ZOE_SAMPLING_SIGNAL - 1) & 1) {
            set->has_warned = true;
            zoe_sampler_warn("threads that block SIGURG, such as \"%s\", are not sampled", name);
        }
    }
}

static void visit_thread(zoe_sampled_threads *set, uint32_t id, int64_t now_ns) {
    sampled_thread *thread = zoe_map_get_pointer(&set->threads, id);
    if (!thread) {
        thread = calloc(1, sizeof *thread);
        if (!thread || !zoe_map_put_pointer(&set->threads, id, thread)) {
            free(thread);
            return;
        }
        thread->id = id;
        thread->found_ns = now_ns;
    }
    thread->last_scan = set->scan_count;
    bool is_new = now_ns - thread->found_ns < NEW_THREAD_AGE_NS;
    set->has_new_threads |= is_new;
    if (now_ns >= thread->check_due_ns) {
        thread->check_due_ns = now_ns + (is_new ? NEW_THREAD_CHECK_INTERVAL_NS : CHECK_INTERVAL_NS);
        check_thread(set, thread);
    }
}

void zoe_sampled_threads_update(zoe_sampled_threads *set) {
    zoe_ids ids = zoe_os_list_ids("/proc/self/task");
    if (!ids.count) {
        return;
    }
    set->scan_count++;
    set->has_new_threads = false;
    int64_t now_ns = zoe_os_get_time_ns();
    for (size_t i = 0; i < ids.count; i++) {
        visit_thread(set, ids.items[i], now_ns);
    }
    zoe_array_free(&ids);

    /* An exited thread is retained for one more scan, for its pending snapshots. */
    for (size_t i = 0; i < set->threads.capacity; i++) {
        sampled_thread *thread = zoe_map_value_to_pointer(set->threads.slots[i].value);
        if (thread && thread->last_scan + 1 < set->scan_count) {
            zoe_map_remove(&set->threads, thread->id);
            release_thread(thread);
        }
    }
}

void zoe_sampled_threads_free(zoe_sampled_threads *set) {
    for (size_t i = 0; i < set->threads.capacity; i++) {
        if (set->threads.slots[i].value) {
            release_thread(zoe_map_value_to_pointer(set->threads.slots[i].value));
        }
    }
    zoe_map_free(&set->threads);
}

static int64_t compute_weight_ns(const zoe_sampled_threads *set, sampled_thread *thread,
                                 const zoe_snapshot *snapshot) {
    if (snapshot->trigger == ZOE_TRIGGER_EVENT) {
        thread->had_event = true;
        thread->unattributed_ns -= set->period_ns;
        return set->period_ns;
    }
    int64_t elapsed_ns = snapshot->cpu_ns - thread->tick_cpu_ns;
    thread->tick_cpu_ns = snapshot->cpu_ns;
    thread->unattributed_ns = ZOE_MAX(thread->unattributed_ns + elapsed_ns, -set->period_ns);

    /* A page fault cannot be distinguished from user code, but it produces few perf events. */
    bool was_in_kernel = snapshot->trigger == ZOE_TRIGGER_TICK_IN_CALL || !thread->had_event ||
                         thread->unattributed_ns > OVERDUE_TICKS * thread->tick_ns;
    thread->had_event = false;
    if (!was_in_kernel || thread->unattributed_ns <= 0) {
        return 0;
    }
    int64_t weight_ns = thread->unattributed_ns;
    thread->unattributed_ns = 0;
    return weight_ns;
}

bool zoe_sampled_threads_assign_weight(zoe_sampled_threads *set, zoe_snapshot *snapshot) {
    sampled_thread *thread = zoe_map_get_pointer(&set->threads, snapshot->thread);
    if (thread && !snapshot->weight_ns) {
        snapshot->thread_name = thread->name;
        snapshot->weight_ns = compute_weight_ns(set, thread, snapshot);
    }
    return snapshot->weight_ns > 0;
}

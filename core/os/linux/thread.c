#include "core/os/thread.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/allocator.h"
#include "core/os/cancellation.h"
#include "core/os/directory.h"
#include "core/os/error_state.h"
#include "core/os/file.h"
#include "core/os/linux/common.h"
#include "core/os/sanitizers.h"
#include "core/os/schedule.h"
#include "core/os/signals.h"

/* Marks our threads, including those of another copy of the library in the same process. */
#define NAME_PREFIX "zoe:"
constexpr size_t MAX_REGISTERED_THREADS = 8;
constexpr int EXEC_RETRIES = 10;
/* The default is often 8 MiB, all of which mlockall would make resident. */
constexpr size_t STACK_BYTES = (size_t)1 << 20;

thread_local struct zoe_isolated_task *zoe_linux_isolated_task;

struct zoe_os_thread {
    pthread_t handle;
    pid_t process;
    _Atomic uint32_t has_finished;
    void (*run)(void *);
    void *argument;
    struct zoe_isolated_task *isolated_task;
    char name[16];
};

/* A thread that has exited, or belongs to a parent process, has no clock, so its entry is free. */
static _Atomic uint32_t registered_threads[MAX_REGISTERED_THREADS];

void zoe_os_register_profiler_thread(void) {
    uint32_t self = zoe_os_get_thread_id();
    for (size_t i = 0; i < MAX_REGISTERED_THREADS; i++) {
        if (registered_threads[i] == self) {
            return;
        }
    }
    for (size_t i = 0; i < MAX_REGISTERED_THREADS; i++) {
        uint32_t existing = registered_threads[i];
        if (!zoe_os_get_thread_cpu_ns(existing) &&
            atomic_compare_exchange_strong(&registered_threads[i], &existing, self)) {
            return;
        }
    }
}

uint64_t zoe_os_get_profiler_cpu_ns(void) {
    uint64_t total_ns = 0;
    for (size_t i = 0; i < MAX_REGISTERED_THREADS; i++) {
        total_ns += zoe_os_get_thread_cpu_ns(registered_threads[i]);
    }
    return total_ns;
}

bool zoe_os_any_profiler_thread_matches(bool (*predicate)(uint32_t thread)) {
    bool matches = false;
    for (size_t i = 0; i < MAX_REGISTERED_THREADS; i++) {
        matches |= predicate(registered_threads[i]);
    }
    return matches;
}

/* What the process had when this library was loaded, before the host set up its threads. */
static struct {
    cpu_set_t affinity;
    int nice_value;
    size_t tls_bytes; /* glibc takes them out of each thread's stack */
} defaults;

static int add_tls_bytes(struct dl_phdr_info *module, size_t, void *) {
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        defaults.tls_bytes += segment->p_type == PT_TLS ? segment->p_memsz + segment->p_align : 0;
    }
    return 0;
}

__attribute__((constructor(101))) static void read_defaults(void) {
    ZOE_PRESERVE_LAST_ERROR();
    sched_getaffinity(getpid(), sizeof defaults.affinity, &defaults.affinity);
    /* An injected library is loaded late, and by then a game may have pinned its main thread. */
    cpu_set_t parent_affinity;
    if (CPU_COUNT(&defaults.affinity) == 1 &&
        sched_getaffinity(getppid(), sizeof parent_affinity, &parent_affinity) == 0) {
        defaults.affinity = parent_affinity;
    }
    defaults.nice_value = getpriority(PRIO_PROCESS, (id_t)getpid());
    dl_iterate_phdr(add_tls_bytes, nullptr);
}

/* fesetenv would bring libm into the global scope of a program that is preloaded. */
static void reset_floating_point_mode(void) {
#if defined(__x86_64__)
    __asm__ volatile("fninit\n ldmxcsr %0" : : "m"((uint32_t){0x1f80}));
#else
    __asm__ volatile("msr fpcr, xzr");
#endif
}

static void *run_thread(void *context) {
    zoe_os_thread *thread = context;
    /* The name is set first, since a hooked allocator identifies the profiler's threads by it. */
    prctl(PR_SET_NAME, thread->name);
    zoe_sanitizer_suspend_checks(true);
    setpriority(PRIO_PROCESS, zoe_os_get_thread_id(), defaults.nice_value);
    reset_floating_point_mode();
    zoe_linux_isolated_task = thread->isolated_task;
    thread->run(thread->argument);
    if (atomic_exchange(&thread->has_finished, true)) {
        zoe_deallocate(thread); /* it was detached */
    } else {
        zoe_os_wake_all(&thread->has_finished);
    }
    zoe_sanitizer_suspend_checks(false);
    return nullptr;
}

static int create_thread(zoe_os_thread *thread, bool resets_scheduling) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES + defaults.tls_bytes);
    if (resets_scheduling) {
        pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
        pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
        pthread_attr_setschedparam(&attributes, &(struct sched_param){0});
        pthread_attr_setaffinity_np(&attributes, sizeof defaults.affinity, &defaults.affinity);
    }
    uint64_t mask = zoe_os_block_signals();
    int error = pthread_create(&thread->handle, &attributes, run_thread, thread);
    zoe_os_set_signal_mask(mask);
    pthread_attr_destroy(&attributes);
    return error;
}

zoe_os_thread *zoe_os_thread_start(const char *name, void (*run)(void *), void *argument) {
    zoe_os_thread *thread = zoe_allocate(sizeof *thread);
    if (!thread) {
        return nullptr;
    }
    *thread = (zoe_os_thread){
        .process = getpid(), .run = run, .argument = argument, zoe_linux_isolated_task};
    snprintf(thread->name, sizeof thread->name, NAME_PREFIX "%s", name);
    int error = create_thread(thread, true);
    /* SCHED_IDLE may be irreversible, and a cpuset may have shrunk. */
    if (error == EPERM || error == EINVAL) {
        error = create_thread(thread, false);
    }
    /* The kernel refuses while another thread is in exec, which then ends this one too. */
    for (int attempt = 0; error == EAGAIN && attempt < EXEC_RETRIES; attempt++) {
        zoe_os_sleep(10 * ZOE_NS_PER_MS);
        error = create_thread(thread, true);
    }
    if (error) {
        zoe_deallocate(thread);
        errno = error;
        return nullptr;
    }
    return thread;
}

void zoe_os_thread_join(zoe_os_thread *thread) {
    ZOE_DISABLE_CANCELLATION();
    if (thread->process != getpid()) {
        return;
    }
    /* A handler that calls exit may have interrupted malloc, whose lock the thread may be waiting
     * for, and which pthread_join takes too. */
    if (zoe_os_is_in_signal_handler()) {
        zoe_os_wait(&thread->has_finished, false, ZOE_NS_PER_S / 2);
        return;
    }
    pthread_join(thread->handle, nullptr);
    zoe_deallocate(thread);
}

void zoe_os_thread_detach(zoe_os_thread *thread) {
    if (thread->process == getpid()) {
        pthread_detach(thread->handle);
        if (atomic_exchange(&thread->has_finished, true)) {
            zoe_deallocate(thread);
        }
    }
}

zoe_scheduling_class zoe_os_get_scheduling_class(void) {
    switch (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) {
    case SCHED_FIFO:
    case SCHED_RR:
        return ZOE_SCHEDULING_REAL_TIME;
    case SCHED_DEADLINE:
        return ZOE_SCHEDULING_DEADLINE;
    default:
        return ZOE_SCHEDULING_NORMAL;
    }
}

uint32_t zoe_os_get_thread_id(void) {
    return (uint32_t)syscall(SYS_gettid);
}

void zoe_os_get_thread_name(char name[16]) {
    name[0] = '\0';
    prctl(PR_GET_NAME, name);
}

void zoe_os_read_thread_name(uint32_t thread, char name[16]) {
    char path[64], line[32];
    snprintf(path, sizeof path, "/proc/self/task/%u/comm", thread);
    zoe_os_read_text(path, line, sizeof line);
    snprintf(name, 16, "%.*s", (int)strcspn(line, "\n"), line);
}

static pthread_key_t exit_key;
static bool has_exit_key;
static void (*_Atomic exit_callback)(void);

static void run_exit_callback(void *) {
    /* GCC compiles a direct call through an atomic pointer as a plain load. */
    void (*callback)(void) = atomic_load(&exit_callback);
    callback();
}

static void create_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, run_exit_callback) == 0;
}

/* A plugin that links the library statically may be unloaded before its threads end. */
__attribute__((destructor(101))) static void delete_exit_key(void) {
    if (has_exit_key) {
        pthread_key_delete(exit_key);
    }
}

bool zoe_os_set_thread_exit_callback(void (*callback)(void)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    atomic_store(&exit_callback, callback);
    pthread_once(&once, create_exit_key);
    return has_exit_key && pthread_setspecific(exit_key, &exit_key) == 0;
}

/* `stat` is "ID (NAME) STATE ...", where NAME may contain parentheses. */
static bool is_zombie(const char *stat) {
    const char *name_end = strrchr(stat, ')');
    return name_end && strncmp(name_end, ") Z", 3) == 0;
}

static bool is_host_thread(uint32_t id) {
    char path[64], stat[128];
    snprintf(path, sizeof path, "/proc/self/task/%u/stat", id);
    zoe_os_read_text(path, stat, sizeof stat);
    return !is_zombie(stat) && !strstr(stat, " (" NAME_PREFIX);
}

size_t zoe_os_count_host_threads(void) {
    zoe_ids threads = zoe_os_list_ids("/proc/self/task");
    size_t count = threads.count ? 0 : SIZE_MAX;
    for (size_t i = 0; i < threads.count; i++) {
        count += is_host_thread(threads.items[i]);
    }
    zoe_array_free(&threads);
    return count;
}

bool zoe_os_have_host_threads_exited(void) {
    /* This link disappears when the main thread calls pthread_exit, and reading it needs no
     * descriptor. */
    char target[1];
    bool has_main_exited = readlink("/proc/self/exe", target, sizeof target) < 0 && errno == ENOENT;
    return has_main_exited && zoe_os_count_host_threads() == 0;
}

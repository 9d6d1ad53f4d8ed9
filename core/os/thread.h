/* Threads, locks and waiting. */
#ifndef ZOE_OS_THREAD_H
#define ZOE_OS_THREAD_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed mutex is unlocked and needs no destructor, so a forked child can reset one. */
typedef struct zoe_mutex {
    _Atomic uint32_t state;
} zoe_mutex;

void zoe_mutex_lock(zoe_mutex *mutex);
bool zoe_mutex_try_lock(zoe_mutex *mutex);
void zoe_mutex_unlock(zoe_mutex *mutex);

/* A mutex whose holder inherits the priority of a real-time thread that waits for it. Locking takes
 * a system call. A zeroed one is unlocked, and a forked child must zero it. */
typedef struct zoe_priority_mutex {
    _Atomic uint32_t owner;
} zoe_priority_mutex;

/* False, without locking, if the calling thread holds it already, as a signal handler may find. */
bool zoe_priority_mutex_lock(zoe_priority_mutex *mutex);
void zoe_priority_mutex_unlock(zoe_priority_mutex *mutex);

/* Zero it. One thread runs `initialize`, and the others wait until that has returned. */
typedef struct zoe_once {
    int32_t state;
} zoe_once;

void zoe_os_run_once(zoe_once *once, void (*initialize)(void));

/* Sleeps while `*word` equals `expected`, for at most `timeout_ns`. It may return early. */
void zoe_os_wait(_Atomic uint32_t *word, uint32_t expected, int64_t timeout_ns);
void zoe_os_wake_all(_Atomic uint32_t *word);

typedef struct zoe_os_thread zoe_os_thread;

/* Starts a thread called "zoe:NAME". It takes none of the host's signals, and inherits neither the
 * caller's scheduling policy, nice value and affinity, nor its floating-point traps. nullptr, with
 * the last error set, on failure. */
zoe_os_thread *zoe_os_thread_start(const char *name, void (*run)(void *), void *argument);
/* Each of these frees the handle. In a child process, where the thread is gone, they only return.
 * In a signal handler, joining waits for at most half a second. */
void zoe_os_thread_join(zoe_os_thread *thread);
void zoe_os_thread_detach(zoe_os_thread *thread);

uint32_t zoe_os_get_thread_id(void);
/* The name that the system has for the calling thread. */
void zoe_os_get_thread_name(char name[16]);
/* The same for any thread of this process, from a file. It is empty if the thread has ended. */
void zoe_os_read_thread_name(uint32_t thread, char name[16]);

typedef enum zoe_scheduling_class {
    ZOE_SCHEDULING_NORMAL,
    ZOE_SCHEDULING_REAL_TIME,
    ZOE_SCHEDULING_DEADLINE, /* real-time too, and the kernel lets it start no thread */
} zoe_scheduling_class;

/* Of the calling thread. */
zoe_scheduling_class zoe_os_get_scheduling_class(void);

/* Runs `callback` when the calling thread exits. All callers must pass the same function. */
bool zoe_os_set_thread_exit_callback(void (*callback)(void));
/* Registers the calling thread as one of the profiler's, until it exits. */
void zoe_os_register_profiler_thread(void);
/* The total CPU time of the registered threads. A signal handler may call it. */
uint64_t zoe_os_get_profiler_cpu_ns(void);
/* `predicate` also gets 0, and the ids of threads that have ended. */
bool zoe_os_any_profiler_thread_matches(bool (*predicate)(uint32_t thread));
/* The number of live threads that zoe_os_thread_start did not create, or SIZE_MAX if unknown. */
size_t zoe_os_count_host_threads(void);
/* Whether only threads from zoe_os_thread_start are keeping the process alive. It is cheap. */
bool zoe_os_have_host_threads_exited(void);

#endif

/* The state that the files of the client share. */
#ifndef ZOE_CLIENT_CLIENT_H
#define ZOE_CLIENT_CLIENT_H

#include "core/client/emit.h"
#include "core/os/thread.h"
#include "core/queue/queue.h"

/* A mode in addition to those of zoe_thread_state: the thread is running profiler code, so the
 * events that it causes, for example through a hooked malloc, are ignored. */
#define ZOE_THREAD_MUTED 4u

typedef struct zoe_thread {
    zoe_thread_state state;
    zoe_slot *slot;        /* nullptr until its first event */
    uint32_t skipped_ends; /* unwritten ends of zones whose begins are in the queue */
    uint32_t name;         /* from zoe_thread_name; 0 for the system's */
    bool has_lost_events;  /* since its last ZOE_RECORD_SKIP */
    struct zoe_shadow_stack *shadow_stack; /* nullptr until it first runs a fiber */
} zoe_thread;

ZOE_API thread_local zoe_thread zoe_detail_thread __attribute__((tls_model("initial-exec")));

static inline uint32_t zoe_thread_set_mode(uint32_t mode) {
    uint32_t previous = __atomic_load_n(&zoe_detail_thread.state.mode, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n(&zoe_detail_thread.state.mode, mode, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    return previous;
}

typedef enum zoe_phase {
    ZOE_PHASE_UNSTARTED, /* an event would start it */
    ZOE_PHASE_RECORDING,
    ZOE_PHASE_PAUSED,
    ZOE_PHASE_STOPPED,
} zoe_phase;

/* The first start creates the queue, and it is never unmapped, since a thread may be writing an
 * event at any time. The other members are set before `phase` first leaves UNSTARTED. */
typedef struct zoe_client {
    _Atomic uint32_t phase;
    zoe_queue queue;
    bool uses_counter;
    zoe_write_access *_Atomic access;
    _Atomic uint32_t is_wake_requested; /* the drain sleeps on it */
    uint32_t wake_block_count;          /* claimed blocks after which a producer wakes the drain */
    zoe_site waiting_site;
    _Atomic bool has_frames; /* a frame of any set has been marked */
} zoe_client;

extern zoe_client zoe_global_client;

/* Any thread may call it, also in a signal handler. */
static inline void zoe_wake_drain(void) {
    if (!atomic_load(&zoe_global_client.is_wake_requested)) {
        atomic_store(&zoe_global_client.is_wake_requested, true);
        zoe_os_wake_all(&zoe_global_client.is_wake_requested);
    }
}

/* Whether _Fork or clone, which run no fork handlers, created this process. It still maps its
 * parent's queue, and any lock may have been copied while held, so it only counts its events as
 * lost in that queue. */
static inline bool zoe_is_raw_child(void) {
    const zoe_write_access *access = zoe_global_client.access;
    return access && !access->owns_queue;
}

/* The calling thread's slot, or nullptr. A raw child drops the slot, which is its parent's. */
static inline zoe_slot *zoe_get_own_slot(zoe_thread *thread) {
    if (thread->slot && zoe_is_raw_child()) {
        thread->slot = nullptr;
    }
    return thread->slot;
}

typedef enum zoe_lifecycle_event {
    ZOE_ON_STOP,
    ZOE_ON_FORK,
    ZOE_ON_RESTART,
    ZOE_LIFECYCLE_EVENT_COUNT
} zoe_lifecycle_event;

void zoe_run_callbacks(zoe_lifecycle_event event);

/* The producer's only call into the consumer, which defines it in core/drain/lifecycle.c. It is
 * bound by the linker, since an event may come before any constructor could register a pointer. */
zoe_phase zoe_start_on_first_event(void);

static inline zoe_phase zoe_get_phase_for_event(void) {
    zoe_phase phase = atomic_load_explicit(&zoe_global_client.phase, memory_order_acquire);
    return phase == ZOE_PHASE_UNSTARTED ? zoe_start_on_first_event() : phase;
}

/* names.c */
extern zoe_interner zoe_names;
/* The highest id that may be used. The queue, if it exists, has a copy of each. */
extern _Atomic uint32_t zoe_names_published;

/* The inline form of zoe_get_definition, for hot paths. */
static inline zoe_interner_entry *zoe_find_definition(uint32_t id, zoe_definition_kind kind) {
    if (id - 1 >= atomic_load_explicit(&zoe_names_published, memory_order_acquire)) {
        return nullptr;
    }
    zoe_interner_entry *entry = zoe_interner_get_unchecked(&zoe_names, id);
    return entry->numbers[0] == (uint32_t)kind ? entry : nullptr;
}

/* Copies all existing definitions to `queue`, and each later one as it is created. */
bool zoe_names_attach_queue(zoe_queue *queue);
void zoe_names_before_fork(void);
void zoe_names_after_fork(bool in_child);

/* fibers.c */
void zoe_fibers_leave_thread(void);
void zoe_fibers_after_fork(void);

/* producer.c */
void zoe_producer_after_fork(void);

#endif

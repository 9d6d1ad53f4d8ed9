/* The signal handler, and the snapshots that it takes of a thread's registers and stack.
 *
 * A snapshot is consumed in the handler if that needs no lock or allocation. Otherwise it gets a
 * copy of the stack, and is pending until the sampler's thread consumes it. */
#ifndef ZOE_SAMPLING_SNAPSHOTS_H
#define ZOE_SAMPLING_SNAPSHOTS_H

#include <signal.h>
#include <stdatomic.h>

#include "core/os/memory.h"
#include "stacks/unwind/machine.h"

/* Programs use SIGPROF themselves. SIGURG is ignored by default, so a late one is harmless, and
 * unlike a real-time signal it does not queue up in a thread that blocks it. */
#define ZOE_SAMPLING_SIGNAL SIGURG
/* The value that marks the signals of the sampler's timers. */
#define ZOE_SAMPLING_COOKIE 0x7a6f65
#define ZOE_MAX_SNAPSHOTS 1024

typedef enum zoe_trigger {
    ZOE_TRIGGER_EVENT,        /* a perf event, which sees only time outside the kernel */
    ZOE_TRIGGER_TICK,         /* a CPU timer, which fires only at the kernel's ticks */
    ZOE_TRIGGER_TICK_IN_CALL, /* the same, during a system call */
} zoe_trigger;

typedef struct zoe_snapshot {
    uint32_t thread;
    zoe_trigger trigger;
    int64_t time_ns;
    int64_t cpu_ns;    /* the thread's total; 0 for an event */
    int64_t weight_ns; /* the CPU time that it represents; 0 until assigned */
    uint32_t thread_name;
    zoe_registers registers;
    zoe_stack_memory stack; /* it points at the stack itself, or at `copy` */
    uint8_t copy[ZOE_MAX_SAFE_COPY];
} zoe_snapshot;

/* Both run in the signal handler. */
typedef struct zoe_snapshot_consumer {
    bool (*consume_in_handler)(zoe_snapshot *snapshot); /* false leaves it pending */
    void (*on_pending)(void);
} zoe_snapshot_consumer;

/* Installs the handler permanently, so `consumer` must be static. False when memory runs out. */
[[nodiscard]] bool zoe_snapshots_start(const zoe_snapshot_consumer *consumer);
void zoe_snapshots_stop(void);
/* Reinstalls the host's action for the signal, before this code is unloaded. */
void zoe_snapshots_restore_host_action(void);
/* False once the program has installed a handler of its own. */
bool zoe_snapshots_is_handler_installed(void);
/* Whether sampling is on, and the program has no handler for the signal. Async-signal-safe. */
bool zoe_snapshots_is_signal_exclusive(void);
/* As sigaction, while the sampler's handler is installed: it forwards other senders' signals to
 * `action`. */
void zoe_snapshots_swap_host_action(const struct sigaction *action, struct sigaction *previous);
/* Whether any snapshot is pending. Async-signal-safe. */
bool zoe_snapshots_are_pending(void);
/* False where a sandbox forbids the call that copies stacks. */
bool zoe_snapshots_can_copy_stacks(void);

/* Writes the pending snapshots, oldest first, and returns their count. Each is valid until it is
 * released. One thread at a time may call it. */
size_t zoe_snapshots_acquire(zoe_snapshot *snapshots[ZOE_MAX_SNAPSHOTS]);
void zoe_snapshot_release(zoe_snapshot *snapshot);
/* The number of samples dropped for lack of a free slot, since the last call. */
uint64_t zoe_snapshots_consume_dropped_count(void);

#endif

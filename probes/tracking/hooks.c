/* The two functions that -finstrument-functions calls around every function. */
#include <pthread.h>

#include "core/client/client.h"
#include "core/os/memory.h"
#include "probes/tracking/functions.h"
#include "probes/tracking/tracker.h"

/* Deeper than a thread's stack can go. Only the part in use takes memory. */
static constexpr uint32_t MAX_DEPTH = 1u << 18;
static constexpr uint32_t CALLS_PER_COMMIT = 1024u;
#define STACK_BYTES (MAX_DEPTH * sizeof(open_call))

#define HOOK __attribute__((visibility("default"), no_instrument_function))

typedef struct open_call {
    uintptr_t outer; /* the function that was innermost before it */
    uintptr_t stack_pointer;
} open_call;

/* The open tracked calls. They keep zones balanced when tracking starts or stops inside a function,
 * or an exit hook is skipped. A thread that runs fibers lists none, since a call may return out of
 * order, or on another thread. */
typedef struct open_calls {
    uintptr_t innermost; /* or 0 */
    open_call *list;
    uint32_t depth;
    uint32_t capacity; /* the part of `list` that is committed */
} open_calls;

static thread_local open_calls calls __attribute__((tls_model("initial-exec")));
static pthread_key_t stack_key;

static inline bool has_fibers(void) {
    return zoe_detail_thread.shadow_stack;
}

static inline void end_innermost_call(void) {
    zoe_inline_end();
    calls.innermost = calls.list[calls.depth - 1].outer;
    atomic_signal_fence(memory_order_seq_cst);
    calls.depth--;
}

static void free_at_thread_exit(void *stack) {
    calls = (open_calls){0};
    zoe_os_release(stack, STACK_BYTES);
}

void zoe_hooks_prepare(void) {
    pthread_key_create(&stack_key, free_at_thread_exit);
}

static inline void enter_function(uintptr_t function, uintptr_t stack_pointer, zoe_site site) {
    uint32_t depth = calls.depth++;
    /* A signal handler's calls go above this one from here on. */
    atomic_signal_fence(memory_order_seq_cst);
    calls.list[depth] = (open_call){calls.innermost, stack_pointer};
    calls.innermost = function;
    zoe_inline_enter(site, false);
}

__attribute__((noinline)) static void enter_slow_path(uintptr_t function, uintptr_t stack_pointer,
                                                      uint32_t action) {
    if (action == ZOE_FUNCTION_UNKNOWN) {
        action = zoe_tracker_classify_function(function);
    }
    if (action == ZOE_FUNCTION_UNTRACKED) {
        return;
    }
    if (has_fibers()) {
        zoe_inline_enter(action, false);
        return;
    }
    if (!calls.list && (calls.list = zoe_os_reserve_addresses(STACK_BYTES))) {
        pthread_setspecific(stack_key, calls.list);
    }
    if (calls.list && calls.depth == calls.capacity && calls.capacity < MAX_DEPTH &&
        zoe_os_commit(calls.list, 0, (calls.capacity + CALLS_PER_COMMIT) * sizeof *calls.list)) {
        calls.capacity += CALLS_PER_COMMIT;
    }
    if (calls.depth < calls.capacity) {
        enter_function(function, stack_pointer, action);
    }
}

void zoe_hooks_unwind_to(uintptr_t stack_pointer) {
    while (calls.depth && calls.list[calls.depth - 1].stack_pointer < stack_pointer) {
        end_innermost_call();
    }
}

/* Its zone ends late, by the time since the function was unwound. */
static void end_skipped_call(void) {
    uint32_t site = zoe_function_get_action(zoe_functions, calls.innermost);
    zoe_emit_diagnostic(
        ZOE_DIAGNOSTIC_NEVER_ENDED, site == ZOE_FUNCTION_UNTRACKED ? 0 : site,
        zoe_slice_from_text("an exception or a jump left this tracked function", ZOE_STRLEN));
    end_innermost_call();
}

/* `function` returns but is not the innermost call, so the calls inside it may have skipped their
 * exit hooks. */
__attribute__((noinline)) static void exit_slow_path(uintptr_t function, uint32_t action) {
    if (has_fibers()) {
        if (action != ZOE_FUNCTION_UNKNOWN) {
            zoe_inline_end();
        }
        return;
    }
    for (uint32_t depth = calls.depth; depth-- > 1;) {
        if (calls.list[depth].outer == function) {
            while (calls.depth > depth) {
                end_skipped_call();
            }
            end_innermost_call();
            return;
        }
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler chose the names */

HOOK void __cyg_profile_func_enter(void *address, void *caller);
HOOK void __cyg_profile_func_exit(void *address, void *caller);

void __cyg_profile_func_enter(void *address, [[maybe_unused]] void *caller) {
    zoe_function_table *table = atomic_load_explicit(&zoe_functions, memory_order_acquire);
    if (!table) {
        return;
    }
    uint32_t action = zoe_function_get_action(table, (uintptr_t)address);
    if (ZOE_DETAIL_LIKELY(action == ZOE_FUNCTION_UNTRACKED)) {
        return;
    }
    if (ZOE_DETAIL_LIKELY(action != ZOE_FUNCTION_UNKNOWN && calls.depth < calls.capacity &&
                          !has_fibers())) {
        enter_function((uintptr_t)address, ZOE_CALLERS_STACK_POINTER, action);
    } else {
        enter_slow_path((uintptr_t)address, ZOE_CALLERS_STACK_POINTER, action);
    }
}

void __cyg_profile_func_exit(void *address, [[maybe_unused]] void *caller) {
    if (calls.innermost == (uintptr_t)address) {
        end_innermost_call();
    } else if (calls.depth > 1 || has_fibers()) {
        zoe_function_table *table = atomic_load_explicit(&zoe_functions, memory_order_acquire);
        uint32_t action =
            table ? zoe_function_get_action(table, (uintptr_t)address) : ZOE_FUNCTION_UNTRACKED;
        if (action != ZOE_FUNCTION_UNTRACKED) {
            exit_slow_path((uintptr_t)address, action);
        }
    }
}

/* NOLINTEND(bugprone-reserved-identifier) */

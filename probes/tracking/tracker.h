/* Decides which functions are tracked. Any thread may call these. */
#ifndef ZOE_TRACKING_TRACKER_H
#define ZOE_TRACKING_TRACKER_H

#include <stdint.h>

/* The action for a `function` that is not in the table, as in a library that was just loaded. */
uint32_t zoe_tracker_classify_function(uintptr_t function);
void zoe_tracker_evict_unloaded(void);
/* Suppresses the warning for a process that has no instrumented code. */
void zoe_tracker_allow_uninstrumented(void);

/* In interpose.c. Redirects lookups that bypass this library's exports, as those of an
 * RTLD_DEEPBIND module do, to the hooks and wrappers. It takes the dynamic loader's lock. */
void zoe_redirect_tracking_functions(void);

/* hooks.c; once, before the first function is tracked. */
void zoe_hooks_prepare(void);
/* Ends the calling thread's tracked calls that a jump to `stack_pointer` unwinds. */
void zoe_hooks_unwind_to(uintptr_t stack_pointer);

#if defined(__clang__) && defined(__aarch64__)
/* On this target, __builtin_dwarf_cfa returns an address in the function's own frame. */
#define ZOE_CALLERS_STACK_POINTER ((uintptr_t)__builtin_sponentry())
#else
#define ZOE_CALLERS_STACK_POINTER ((uintptr_t)__builtin_dwarf_cfa())
#endif

#endif

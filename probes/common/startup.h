#ifndef ZOE_PROBES_COMMON_STARTUP_H
#define ZOE_PROBES_COMMON_STARTUP_H

/* Makes the malloc preload ignore the calling thread's allocations. It is null unless that library
 * is loaded. */
__attribute__((weak, visibility("default"))) void zoe_detail_hide_allocations(bool hidden);

/* Runs when the library is loaded. */
void zoe_probes_read_variables(void);

/* The linker takes only referenced objects from a static library, so each probe's file references
 * probes/startup.c with this. */
#define ZOE_NEEDS_PROCESS_HOOKS \
    __attribute__((used)) static void (*const process_hooks)(void) = zoe_probes_read_variables

#endif

/* The calling thread's signals and its call stack. */
#ifndef ZOE_OS_SIGNALS_H
#define ZOE_OS_SIGNALS_H

#include <stdint.h>

/* Blocks every signal but those of faults, which must reach a crash reporter. Returns the previous
 * mask. */
uint64_t zoe_os_block_signals(void);
void zoe_os_set_signal_mask(uint64_t mask);

/* Whether a signal handler is running, so that malloc and pthread_create may deadlock. It takes
 * tens of microseconds. If the stack is ambiguous, it returns true. */
bool zoe_os_is_in_signal_handler(void);
/* For a destructor: whether the process is ending because main returned, and not by a call of exit
 * inside it. */
bool zoe_os_has_main_returned(void);

#endif

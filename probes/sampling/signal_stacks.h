/* An alternate signal stack for the sampler's handler on each thread. The kernel pushes up to 11
 * KiB of registers for a signal, which could overflow a fiber's stack. The host's own alternate
 * stack takes precedence. */
#ifndef ZOE_SAMPLING_SIGNAL_STACKS_H
#define ZOE_SAMPLING_SIGNAL_STACKS_H

#include <signal.h>

/* Allocates a stack, which may hold other data until it is installed. nullptr when memory runs out.
 */
[[nodiscard]] void *zoe_signal_stack_create(void);
void zoe_signal_stack_destroy(void *stack);
/* The calling thread takes ownership of `stack`, and destroys it at exit. If `stack` is null and
 * the thread has none, one is created. A signal handler passes its `context`; other callers pass
 * nullptr. */
void zoe_signal_stack_install(void *stack, ucontext_t *context);
/* After the host has disabled its own stack. It does nothing on a thread that was given none. */
void zoe_signal_stack_reinstall(void);
/* Before this code is unloaded: threads that end later leak their stacks, and call nothing here. */
void zoe_signal_stack_remove_exit_hook(void);
/* Whether `stack` is the one that was installed here for the calling thread. */
bool zoe_signal_stack_is_own(const stack_t *stack);

#endif

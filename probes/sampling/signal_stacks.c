#include "probes/sampling/signal_stacks.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/memory.h"

/* The host's handlers run on it too, if they set SA_ONSTACK. */
static constexpr size_t STACK_BYTES = (size_t)256 << 10;
static constexpr size_t GUARD_BYTES = (size_t)64 << 10;

static thread_local void *own_stack __attribute__((tls_model("initial-exec")));
static pthread_key_t exit_key;
static _Atomic bool has_exit_key;

void *zoe_signal_stack_create(void) {
    char *memory = zoe_os_reserve_addresses(GUARD_BYTES + STACK_BYTES);
    if (!memory || !zoe_os_commit(memory + GUARD_BYTES, 0, STACK_BYTES)) {
        zoe_os_release(memory, GUARD_BYTES + STACK_BYTES);
        return nullptr;
    }
    return memory + GUARD_BYTES;
}

void zoe_signal_stack_destroy(void *stack) {
    zoe_os_release((char *)stack - GUARD_BYTES, GUARD_BYTES + STACK_BYTES);
}

bool zoe_signal_stack_is_own(const stack_t *stack) {
    return own_stack && stack->ss_sp == own_stack;
}

/* A direct system call, since the probes interpose sigaltstack. */
static bool swap_stacks(const stack_t *stack, stack_t *previous) {
    return syscall(SYS_sigaltstack, stack, previous) == 0;
}

static void destroy_at_thread_exit(void *stack) {
    stack_t current;
    swap_stacks(nullptr, &current);
    bool is_installed = zoe_signal_stack_is_own(&current);
    own_stack = nullptr;
    if (!is_installed || swap_stacks(&(stack_t){.ss_flags = SS_DISABLE}, nullptr)) {
        zoe_signal_stack_destroy(stack);
    }
}

/* pthread_once cannot be used: a new thread installs its stack before ThreadSanitizer registers the
 * thread, and must call nothing that is intercepted. */
__attribute__((constructor(101))) static void create_exit_key(void) {
    has_exit_key = pthread_key_create(&exit_key, destroy_at_thread_exit) == 0;
}

void zoe_signal_stack_remove_exit_hook(void) {
    if (has_exit_key) {
        has_exit_key = false;
        pthread_key_delete(exit_key);
    }
}

void zoe_signal_stack_install(void *stack, ucontext_t *context) {
    stack_t current;
    swap_stacks(nullptr, &current);
    bool is_needed = current.ss_flags & SS_DISABLE;
    if (stack || (is_needed && !own_stack)) {
        own_stack = stack ? stack : zoe_signal_stack_create();
        if (has_exit_key) {
            pthread_setspecific(exit_key, own_stack);
        }
    }
    if (is_needed && own_stack) {
        stack_t own_description = {.ss_sp = own_stack, .ss_size = STACK_BYTES};
        /* As a handler returns, the kernel installs the stack of its context. */
        if (context) {
            context->uc_stack = own_description;
        } else {
            swap_stacks(&own_description, nullptr);
        }
    }
}

void zoe_signal_stack_reinstall(void) {
    if (own_stack) {
        zoe_signal_stack_install(nullptr, nullptr);
    }
}

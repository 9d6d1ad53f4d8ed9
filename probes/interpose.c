/* Interposed functions of the C and C++ libraries. They notify the probes of new threads, longjmp,
 * catch blocks and dlclose, and hide the sampler's signal handler and stack from the program. */
#undef _FORTIFY_SOURCE /* it would rename longjmp */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/os/log.h"
#include "core/os/sanitizers.h"
#include "probes/common/next_function.h"
#include "probes/sampling/sampler.h"
#include "probes/sampling/signal_stacks.h"
#include "probes/sampling/snapshots.h"
#include "probes/tracking/functions.h"
#include "probes/tracking/tracker.h"

/* A static program has no next definition to forward a call to. */
#if !defined(ZOE_BUILDING_STATIC)

#include "probes/elf/module.h"
#include "probes/tracking/jumps.h"

#define EXPORTED __attribute__((visibility("default")))

/* Engines and drivers block every signal in their workers, which would include the sampler's. */
static int change_mask(void *_Atomic *cached, const char *name, int how, const sigset_t *signals,
                       sigset_t *previous) {
    typeof(sigprocmask) *next;
    zoe_find_next_function(cached, name, &next);
    sigset_t filtered_signals;
    if (signals && how != SIG_UNBLOCK && sigismember(signals, ZOE_SAMPLING_SIGNAL) &&
        sigismember(signals, SIGXCPU) && zoe_snapshots_is_signal_exclusive()) {
        filtered_signals = *signals;
        sigdelset(&filtered_signals, ZOE_SAMPLING_SIGNAL);
        signals = &filtered_signals;
    }
    return next(how, signals, previous);
}

static void *_Atomic cached_exit, *_Atomic cached_longjmp, *_Atomic cached_longjmp_chk,
    *_Atomic cached_signal, *_Atomic cached_dlclose, *_Atomic cached_begin_catch;

/* A signal handler may be the first to call these, and must not look them up. */
__attribute__((constructor)) static void find_next_functions(void) {
    void *unused;
    zoe_find_next_function(&cached_exit, "_exit", &unused);
    zoe_find_next_function(&cached_longjmp, "longjmp", &unused);
    zoe_find_next_function(&cached_longjmp_chk, "__longjmp_chk", &unused);
    pthread_sigmask(SIG_BLOCK, nullptr, nullptr);
    sigprocmask(SIG_BLOCK, nullptr, nullptr);
    sigaction(ZOE_SAMPLING_SIGNAL, nullptr, nullptr);
    zoe_find_next_function(&cached_signal, "signal", &unused);
    zoe_signal_stack_install(nullptr, nullptr);
}

/* The functions that longjmp unwinds never call their exit hook. */
[[noreturn]] static void forward_longjmp(void *_Atomic *cached, const char *name, jmp_buf target,
                                         int value) {
    typeof(longjmp) *next;
    zoe_find_next_function(cached, name, &next);
    if (zoe_functions) {
        zoe_hooks_unwind_to(zoe_get_jump_stack_pointer(target));
    }
    next(target, value);
    __builtin_unreachable();
}

static int close_library(void *library) {
    typeof(dlclose) *next;
    zoe_find_next_function(&cached_dlclose, "dlclose", &next);
    return next(library);
}

/* Looks up `name` in the module that contains `address`, and in its dependencies. */
static void *find_symbol_in_module(const void *address, const char *name) {
    ZOE_PRESERVE_LOADER_ERROR();
    Dl_info owner;
    void *library =
        dladdr(address, &owner) ? dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    void *symbol = library ? dlsym(library, name) : nullptr;
    if (library) {
        close_library(library);
    }
    return symbol;
}

/* Under ThreadSanitizer the sampler's own calls of sigaction pass through these wrappers. */
static bool is_sampler_signal(int number) {
    return number == ZOE_SAMPLING_SIGNAL && !zoe_is_under_thread_sanitizer() &&
           zoe_snapshots_is_handler_installed();
}

/* It is stored in the new thread's signal stack, since a call of free would be recorded as the
 * host's. */
typedef struct thread_start {
    void *(*run)(void *);
    void *argument;
} thread_start;

static void *start_thread(void *stack) {
    thread_start start = *(thread_start *)stack;
    zoe_signal_stack_install(stack, nullptr);
    return start.run(start.argument);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

/* Otherwise a thread that exits before the next scan would never be sampled. */
EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*run)(void *), void *argument) {
    static void *_Atomic cached;
    typeof(pthread_create) *next;
    zoe_find_next_function(&cached, "pthread_create", &next);
    thread_start *start = zoe_signal_stack_create();
    if (start) {
        *start = (thread_start){run, argument};
    }
    int error = next(thread, attributes, start ? start_thread : run, start ? start : argument);
    if (error && start) {
        zoe_signal_stack_destroy(start);
    }
    zoe_sampler_request_thread_scan();
    return error;
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *previous) {
    bool disables = stack && stack->ss_flags & SS_DISABLE;
    int result = (int)syscall(SYS_sigaltstack, stack, previous);
    if (result == 0 && previous && zoe_signal_stack_is_own(previous)) {
        *previous = (stack_t){.ss_flags = SS_DISABLE};
    }
    if (result == 0 && disables) {
        zoe_signal_stack_reinstall();
    }
    return result;
}

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    static void *_Atomic cached;
    typeof(sigaction) *next;
    zoe_find_next_function(&cached, "sigaction", &next);
    if (!is_sampler_signal(number)) {
        return next(number, action, previous);
    }
    zoe_snapshots_swap_host_action(action, previous);
    return 0;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
    typeof(signal) *next;
    zoe_find_next_function(&cached_signal, "signal", &next);
    if (!is_sampler_signal(number)) {
        return next(number, handler);
    }
    struct sigaction previous;
    zoe_snapshots_swap_host_action(
        &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &previous);
    return previous.sa_handler;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *signals, sigset_t *previous) {
    static void *_Atomic cached;
    return change_mask(&cached, "pthread_sigmask", how, signals, previous);
}

EXPORTED int sigprocmask(int how, const sigset_t *signals, sigset_t *previous) {
    static void *_Atomic cached;
    return change_mask(&cached, "sigprocmask", how, signals, previous);
}

/* Forked workers exit this way, which skips the exit handlers. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED void _exit(int status) {
    typeof(_exit) *next;
    zoe_find_next_function(&cached_exit, "_exit", &next);
    if (zoe_snapshots_are_pending()) {
        zoe_sampler_flush();
    }
    next(status);
    __builtin_unreachable();
}

/* The C library has one function under these three names. */
EXPORTED void longjmp(jmp_buf target, int value) {
    forward_longjmp(&cached_longjmp, "longjmp", target, value);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
EXPORTED typeof(longjmp) _longjmp __attribute__((alias("longjmp")));
EXPORTED typeof(longjmp) siglongjmp __attribute__((alias("longjmp")));

EXPORTED _Noreturn void __longjmp_chk(jmp_buf target, int value);
void __longjmp_chk(jmp_buf target, int value) {
    forward_longjmp(&cached_longjmp_chk, "__longjmp_chk", target, value);
}

/* Every catch block calls this first. Under Clang, and in C, the functions that the exception left
 * have not called their exit hook.
 *
 * Its version is not the default, so it matches only references that were linked against libstdc++.
 * dlsym, a weak reference and a plugin with its own C++ runtime do not find it. */
__asm__(".symver zoe_detail_begin_catch, __cxa_begin_catch@CXXABI_1.3");
EXPORTED void *zoe_detail_begin_catch(void *exception);
void *zoe_detail_begin_catch(void *exception) {
    typeof(zoe_detail_begin_catch) *next;
    zoe_find_next_function(&cached_begin_catch, "__cxa_begin_catch", &next);
    if (!next) {
        /* In a C program, a plugin's C++ library is outside the global scope. */
        void *end_catch = find_symbol_in_module(__builtin_return_address(0), "__cxa_end_catch");
        void *symbol = find_symbol_in_module(end_catch, "__cxa_begin_catch");
        memcpy(&next, &symbol, sizeof symbol);
    }
    if (zoe_functions) {
        zoe_hooks_unwind_to(ZOE_CALLERS_STACK_POINTER);
    }
    return next(exception);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Another library may be loaded at the same addresses, so the sampler must resolve its pending
 * snapshots first, and then evict this library's symbols. */
EXPORTED int dlclose(void *library) {
    zoe_sampler_flush();
    int result = close_library(library);
    zoe_sampler_flush();
    zoe_tracker_evict_unloaded();
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *_Atomic cached_enter_hook, *_Atomic cached_exit_hook;

static const struct {
    const char *name;
    void *_Atomic *next;
} tracking_functions[] = {
    {"__cyg_profile_func_enter", &cached_enter_hook},
    {"__cyg_profile_func_exit", &cached_exit_hook},
    {"longjmp", &cached_longjmp},
    {"_longjmp", &cached_longjmp},
    {"siglongjmp", &cached_longjmp},
    {"__longjmp_chk", &cached_longjmp_chk},
    {"dlclose", &cached_dlclose},
    {"__cxa_begin_catch", &cached_begin_catch}, /* for libc++abi, whose symbols have no versions */
};

/* Each next definition is cached before it is redirected to this library's. */
static void redirect_next_definitions(void) {
    static bool is_done;
    zoe_elf_module own_module, module;
    if (is_done || !zoe_elf_open_module(zoe_elf_find_map((uintptr_t)&is_done), &own_module)) {
        return;
    }
    is_done = true;
    zoe_elf_redirect redirects[ZOE_COUNT_OF(tracking_functions)];
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; i < ZOE_COUNT_OF(tracking_functions); i++) {
        const char *name = tracking_functions[i].name;
        uintptr_t next = (uintptr_t)*tracking_functions[i].next;
        if (next && zoe_elf_open_module(zoe_elf_find_map(next), &module)) {
            redirects[count] =
                (zoe_elf_redirect){name, next, zoe_elf_find_address(&own_module, name, STT_FUNC)};
            ok &= zoe_elf_redirect_definition(&module, &redirects[count++]);
        }
    }
    if (!zoe_elf_redirect_references(redirects, count) || !ok) {
        zoe_log("%s may not make symbol tables writable (mprotect), so the functions of "
                "RTLD_DEEPBIND modules are not tracked",
                program_invocation_short_name);
    }
}

ZOE_ELF_DEFINE_LOCKED_CALLBACK(zoe_detail_redirect_next_definitions, redirect_next_definitions);

void zoe_redirect_tracking_functions(void) {
    ZOE_PRESERVE_LOADER_ERROR();
    for (size_t i = 0; i < ZOE_COUNT_OF(tracking_functions); i++) {
        zoe_find_next_function(tracking_functions[i].next, tracking_functions[i].name,
                               &(void *){nullptr});
    }
    /* NOLINTNEXTLINE(bugprone-unused-return-value): the lookup itself runs the callback */
    (void)dlsym(RTLD_DEFAULT, "zoe_detail_redirect_next_definitions");
}

#else

void zoe_redirect_tracking_functions(void) {
}

#endif

#include "core/os/signals.h"

#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "core/os/error_state.h"
#include "core/os/sanitizers.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))
constexpr size_t MIN_PAGE_SIZE = 4096u;
/* How much stack a handler may have used before its first event. */
constexpr size_t MAX_HANDLER_STACK = 64u << 10;
/* Between a destructor and exit there are only a few frames, all of the C library. */
constexpr int MAX_EXIT_FRAMES = 8;

/* A raw system call, since the sampler interposes the C library's function. */
static uint64_t change_signal_mask(int how, uint64_t signals) {
    uint64_t previous = 0;
    syscall(SYS_rt_sigprocmask, how, &signals, &previous, sizeof signals);
    return previous;
}

uint64_t zoe_os_block_signals(void) {
    /* glibc uses signals 32 and 33 to cancel threads, and for setuid. */
    uint64_t excluded = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGFPE) |
                        SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(32) | SIGNAL_BIT(33);
    return change_signal_mask(SIG_BLOCK, ~excluded);
}

void zoe_os_set_signal_mask(uint64_t mask) {
    change_signal_mask(SIG_SETMASK, mask);
}

/* Such a handler runs with the mask of the code that it interrupts. */
static bool has_nodefer_handler(void) {
    for (int number = 1; number < NSIG; number++) {
        struct {
            void *handler;
            unsigned long flags;
            void *restorer;
            uint64_t mask;
        } action;
        if (syscall(SYS_rt_sigaction, number, nullptr, &action, sizeof action.mask) == 0 &&
            action.flags & SA_NODEFER) {
            return true;
        }
    }
    return false;
}

/* The kernel copies the mask before it rejects the first argument. */
static bool is_readable(const char *address) {
    return syscall(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}

#define READS_ANY_STACK __attribute__((no_sanitize("address", "thread")))

#if defined(__x86_64__)
#define CONTEXT_SIZE (offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t))
#define USER_CODE_SEGMENT 0x33

/* The kernel puts the floating-point state just above the context. */
READS_ANY_STACK static bool is_signal_context(const ucontext_t *context) {
    return !context->uc_link &&
           (context->uc_mcontext.gregs[REG_CSGSFS] & 0xffff) == USER_CODE_SEGMENT &&
           (uintptr_t)context->uc_mcontext.fpregs - (uintptr_t)context < MIN_PAGE_SIZE;
}
#else
#define CONTEXT_SIZE (offsetof(ucontext_t, uc_mcontext.__reserved) + sizeof(struct _aarch64_ctx))

READS_ANY_STACK static bool is_signal_context(const ucontext_t *context) {
    const struct _aarch64_ctx *record = (const void *)context->uc_mcontext.__reserved;
    return !context->uc_link && record->magic == FPSIMD_MAGIC &&
           record->size == sizeof(struct fpsimd_context);
}
#endif

typedef enum unwind_result {
    UNWIND_FAILED,
    UNWIND_FOUND_SIGNAL_FRAME,
    UNWIND_FOUND_NO_SIGNAL_FRAME
} unwind_result;

typedef struct signal_frame_search {
    uintptr_t end_address;
    unwind_result result;
} signal_frame_search;

static _Unwind_Reason_Code check_for_signal_frame(struct _Unwind_Context *frame, void *context) {
    signal_frame_search *search = context;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    if (was_interrupted) {
        search->result = UNWIND_FOUND_SIGNAL_FRAME;
    } else if (!address || _Unwind_GetCFA(frame) > search->end_address) {
        search->result = UNWIND_FOUND_NO_SIGNAL_FRAME;
    }
    return search->result == UNWIND_FAILED ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Unwinds the calling thread's frames up to the stack address `end_address`. */
static unwind_result find_signal_frame(uintptr_t end_address) {
    signal_frame_search search = {end_address, UNWIND_FAILED};
    _Unwind_Backtrace(check_for_signal_frame, &search);
    return search.result;
}

/* In a static executable the unwinder's first use calls malloc, which a signal handler cannot. */
__attribute__((constructor)) static void initialize_unwinder(void) {
    find_signal_frame(0);
}

/* It searches for the context that the kernel pushed, since unwinding to the base of a fiber's
 * stack can crash. A handler that has returned may have left its context in unused parts of live
 * frames, so the frames below a match are unwound to confirm it. */
READS_ANY_STACK static bool find_signal_context(uint64_t mask, bool may_have_same_mask) {
    const char *start = __builtin_frame_address(0);
    const char *end = start + (MIN_PAGE_SIZE - (uintptr_t)start % MIN_PAGE_SIZE);
    while (end < start + MAX_HANDLER_STACK && is_readable(end)) {
        end += MIN_PAGE_SIZE;
    }
    const size_t alignment = 16;
    start += -(uintptr_t)start % alignment;
    for (; start + CONTEXT_SIZE <= end; start += alignment) {
        const ucontext_t *context = (const void *)start;
        if (is_signal_context(context) &&
            (may_have_same_mask || context->uc_sigmask.__val[0] != mask) &&
            find_signal_frame((uintptr_t)context) != UNWIND_FOUND_NO_SIGNAL_FRAME) {
            return true;
        }
    }
    return false;
}

bool zoe_os_is_in_signal_handler(void) {
    ZOE_PRESERVE_LAST_ERROR();
    uint64_t mask = change_signal_mask(SIG_BLOCK, 0);
    bool may_have_same_mask = has_nodefer_handler();
    bool is_found = mask || may_have_same_mask;
    if (is_found && zoe_is_under_valgrind()) {
        /* Memcheck reports each read of an unused part of the stack. */
        uintptr_t end_address = (uintptr_t)__builtin_frame_address(0) + MAX_HANDLER_STACK;
        is_found = find_signal_frame(end_address) == UNWIND_FOUND_SIGNAL_FRAME;
    } else if (is_found) {
        is_found = find_signal_context(mask, may_have_same_mask);
    }
    return is_found;
}

typedef struct exit_search {
    int frame_count;
    uintptr_t exit_address; /* 0 until its frame is found */
    uintptr_t caller_address;
} exit_search;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context) {
    exit_search *search = context;
    if (search->exit_address) {
        search->caller_address = _Unwind_GetIP(frame);
    } else if (_Unwind_GetRegionStart(frame) == (uintptr_t)exit) {
        search->exit_address = (uintptr_t)exit;
    }
    bool is_done = search->caller_address || ++search->frame_count > MAX_EXIT_FRAMES;
    return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static int find_segment_with_both(struct dl_phdr_info *module, size_t, void *context) {
    const exit_search *search = context;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        uintptr_t start = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
        size_t length = module->dlpi_phdr[i].p_memsz;
        if (search->exit_address - start < length && search->caller_address - start < length) {
            /* In a static executable the C library cannot be told from the program. */
            return module->dlpi_name[0] != '\0';
        }
    }
    return 0;
}

/* After main returns, it is the C library itself that calls exit. */
bool zoe_os_has_main_returned(void) {
    exit_search search = {0};
    _Unwind_Backtrace(visit_frame, &search);
    return search.caller_address && dl_iterate_phdr(find_segment_with_both, &search);
}

/* Wraps dlsym and dlopen, to hook the libraries that are loaded at run time. A program calls one of
 * them before it can use a library that it has loaded. So does libglvnd's own constructor, which
 * runs before those of the modules that link it. */
#include <dlfcn.h>
#include <stdatomic.h>

#include "core/os/error_state.h"
#include "inject/opengl/entries.h"
#include "inject/opengl/libraries.h"
#include "probes/elf/module.h"

typedef zoe_gl_function lookup_function(void *library, const char *name);

/* glibc resolves RTLD_NEXT, RTLD_DEFAULT, DT_RUNPATH and $ORIGIN from the return address, so a
 * wrapper must end with a tail call, which C does not guarantee. It jumps to the function that
 * `select` returns. */
#if defined(__x86_64__)
#define FIRST_GLIBC_VERSION "GLIBC_2.2.5"
#define WRAPPER_BODY(select)                                                           \
    "endbr64\n push %rdi\n push %rsi\n push %rax\n .cfi_adjust_cfa_offset 24\n"        \
    "call " #select "\n pop %rsi\n pop %rsi\n pop %rdi\n .cfi_adjust_cfa_offset -24\n" \
    "jmp *%rax\n"
#elif defined(__aarch64__)
#define FIRST_GLIBC_VERSION "GLIBC_2.17"
#define WRAPPER_BODY(select)                                                           \
    "hint 34\n stp x29, x30, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n"                 \
    ".cfi_rel_offset x30, 8\n stp x0, x1, [sp, 16]\n bl " #select "\n"                 \
    "mov x16, x0\n ldp x0, x1, [sp, 16]\n ldp x29, x30, [sp], 32\n .cfi_restore x30\n" \
    ".cfi_adjust_cfa_offset -32\n br x16\n"
#else
#error "The OpenGL preload has no dlsym wrapper for this architecture."
#endif
#define DEFINE_WRAPPER(name, select)                                                  \
    __asm__(".pushsection .text\n .p2align 4\n .globl " #name "\n .type " #name       \
            ", %function\n" #name                                                     \
            ":\n .cfi_startproc\n" WRAPPER_BODY(select) ".cfi_endproc\n .size " #name \
                                                        ", . - " #name "\n .popsection")

lookup_function *zoe_select_dlsym(void *library, const char *name);
lookup_function *zoe_select_libc_dlsym(void);
zoe_gl_function zoe_select_dlopen(const char *path, int flags);
__attribute__((visibility("hidden"))) lookup_function zoe_libc_dlsym_wrapper;

DEFINE_WRAPPER(dlsym, zoe_select_dlsym);
DEFINE_WRAPPER(dlopen, zoe_select_dlopen);
DEFINE_WRAPPER(zoe_libc_dlsym_wrapper, zoe_select_libc_dlsym);

static const char *_Atomic pending_preload_list;
static atomic_bool is_deep_binding_pending;

static lookup_function *get_libc_dlsym(void) {
    static lookup_function *_Atomic cached;
    lookup_function *function = cached;
    if (!function) {
        *(void **)&function = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC_VERSION);
        cached = function;
    }
    return function;
}

/* The definition of `name` that follows the preload's: in a later preload, a sanitizer or glibc. */
static zoe_gl_function get_next_function(zoe_gl_function _Atomic *cached, const char *name) {
    zoe_gl_function function = *cached;
    if (!function) {
        function = get_libc_dlsym()(RTLD_NEXT, name);
        *cached = function;
    }
    return function;
}

static lookup_function *get_next_dlsym(void) {
    static zoe_gl_function _Atomic cached;
    return (lookup_function *)get_next_function(&cached, "dlsym");
}

/* A module loaded with RTLD_DEEPBIND finds glibc's dlsym before the preload's. */
static void redirect_libc_dlsym(void) {
    zoe_elf_redirect redirect = {"dlsym", (uintptr_t)get_libc_dlsym(),
                                 (uintptr_t)zoe_libc_dlsym_wrapper};
    zoe_elf_module libc;
    if (zoe_elf_open_module(zoe_elf_find_map(redirect.original), &libc)) {
        zoe_elf_redirect_definition(&libc, &redirect);
    }
}

static void update_hooks_locked(void) {
    if (is_deep_binding_pending) {
        is_deep_binding_pending = false;
        redirect_libc_dlsym();
    }
    zoe_gl_hook_libraries();
    if (pending_preload_list) {
        zoe_gl_hook_later_preloads(atomic_exchange(&pending_preload_list, nullptr));
    }
}

ZOE_ELF_DEFINE_LOCKED_CALLBACK(zoe_preload_update_hooks, update_hooks_locked);

/* It clears dlerror, as the call that follows it does. Sanitizers call dlsym while they initialize,
 * so nothing on this path may call a function that they intercept. */
static void update_hooks(void) {
    /* Not a tail call, with which the loader would be the caller and have no scope to search. */
    volatile zoe_gl_function result = get_libc_dlsym()(RTLD_DEFAULT, "zoe_preload_update_hooks");
    (void)result;
}

/* Another overlay's dlsym may return its own function, which may be in no symbol table. */
static zoe_gl_function look_up_through_overlay(void *library, const char *name) {
    const zoe_hook *hook = zoe_hook_find(name);
    bool is_hooked = zoe_hook_is_entry(hook, get_libc_dlsym()(library, name));
    zoe_gl_function found = get_next_dlsym()(library, name);
    return is_hooked ? zoe_hook_wrap(hook, found) : found;
}

__attribute__((used)) lookup_function *zoe_select_dlsym(void *library, const char *name) {
    update_hooks();
    /* Another preload's dlsym would search from its own position, and not from the caller's. */
    lookup_function *next = library == RTLD_NEXT ? get_libc_dlsym() : get_next_dlsym();
    bool may_substitute = next != get_libc_dlsym() && library != RTLD_DEFAULT;
    return may_substitute && !zoe_is_inside_hook && zoe_hook_find(name) ? look_up_through_overlay
                                                                        : next;
}

__attribute__((used)) lookup_function *zoe_select_libc_dlsym(void) {
    update_hooks();
    return get_libc_dlsym();
}

__attribute__((used)) zoe_gl_function zoe_select_dlopen([[maybe_unused]] const char *path,
                                                        int flags) {
    static zoe_gl_function _Atomic cached;
    zoe_os_find_dlerror_state(); /* an OpenGL library loads its driver before any hook runs */
    if (flags & RTLD_DEEPBIND) {
        get_next_dlsym(); /* so that it is cached before the redirect */
        is_deep_binding_pending = true;
    }
    update_hooks();
    return get_next_function(&cached, "dlopen");
}

/* With -z initfirst this runs before the C library sets `environ`. */
__attribute__((constructor)) static void hook_initial_libraries([[maybe_unused]] int argc,
                                                                [[maybe_unused]] char **argv,
                                                                char **environment) {
    for (char **variable = environment; variable && *variable; variable++) {
        const char *prefix = "LD_PRELOAD=", *value = *variable;
        for (; *prefix && *prefix == *value; prefix++) {
            value++;
        }
        if (!*prefix) {
            pending_preload_list = value;
        }
    }
    update_hooks();
}

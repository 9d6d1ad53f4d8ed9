/* A preload that records the C allocation functions and C++'s new and delete, and forwards each
 * call to the next allocator. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <zoe/memory.h>

#include "core/base/array.h"
#include "core/client/emit.h"
#include "core/os/log.h"
#include "core/os/thread.h"
#include "inject/malloc/early.h"
#include "probes/common/startup.h"
#include "probes/elf/module.h"

#define EXPORTED __attribute__((visibility("default")))

#define ALLOCATOR_FUNCTIONS(X) \
    X(malloc)                  \
    X(calloc)                  \
    X(realloc)                 \
    X(free)                    \
    X(posix_memalign)          \
    X(aligned_alloc)           \
    X(memalign)                \
    X(valloc)                  \
    X(pvalloc)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define MEMBER(name) typeof(name) *name;

typedef struct allocator {
    ALLOCATOR_FUNCTIONS(MEMBER)
    /* nullptr if the allocator has no malloc_usable_size; the C library's would misread its blocks.
     */
    size_t (*get_usable_size)(void *block);
} allocator;

/* `next` is the program's. A module loaded with RTLD_DEEPBIND finds `libc` instead. */
static allocator next, libc;

/* The first call comes while the process is being loaded, before it has a second thread. */
static bool is_resolving, is_resolved;
static _Atomic zoe_pool pool = ZOE_EARLY_POOL; /* 0 if nothing can be recorded */

typedef enum thread_kind {
    THREAD_UNKNOWN,
    THREAD_OF_PROGRAM,
    THREAD_OF_PROFILER,
} thread_kind;

/* Any other model of thread-local storage may itself call malloc. */
static thread_local struct {
    thread_kind kind;
    bool is_forwarding;              /* an allocator may build calloc, say, from its own malloc */
    volatile bool is_probed;         /* the compiler assumes that strdup cannot set it */
    const void *volatile last_block; /* the block that was last recorded */
} this_thread __attribute__((tls_model("initial-exec")));

/* Overlays replace dlsym with versions that cannot work until there is a malloc. */
static void find_next_symbol(const char *name, void *function) {
    typeof(dlsym) *find = dlsym;
    void *original = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (original) {
        memcpy(&find, &original, sizeof find);
    }
    void *symbol = find(RTLD_NEXT, name);
    memcpy(function, &symbol, sizeof symbol);
}

static void find_allocators(void);

/* False for allocations inside dlsym, which tolerates their failure. */
static inline bool resolve_allocators(void) {
    if (!ZOE_DETAIL_LIKELY(is_resolved) && !is_resolving) {
        is_resolving = true;
        find_allocators();
        is_resolved = true;
    }
    return is_resolved;
}

/* The pool to record this call in, or 0. */
static inline zoe_pool get_recording_pool(void) {
    zoe_pool current_pool = atomic_load_explicit(&pool, memory_order_relaxed);
    if (!current_pool || this_thread.is_forwarding || zoe_is_inside_profiler()) {
        return 0;
    }
    if (!ZOE_DETAIL_LIKELY(this_thread.kind != THREAD_UNKNOWN)) {
        char name[16];
        zoe_os_get_thread_name(name);
        this_thread.kind = strncmp(name, "zoe:", 4) == 0 ? THREAD_OF_PROFILER : THREAD_OF_PROGRAM;
    }
    return this_thread.kind == THREAD_OF_PROGRAM ? current_pool : 0;
}

static inline void record_free(zoe_pool current_pool, void *block) {
    if (current_pool) {
        (current_pool == ZOE_EARLY_POOL ? zoe_early_record_free : zoe_freed)(current_pool, block);
    }
}

static inline zoe_pool begin_call(void) {
    zoe_pool current_pool = get_recording_pool();
    this_thread.is_forwarding |= current_pool != 0;
    return current_pool;
}

static inline void *end_call(zoe_pool current_pool, void *block, size_t bytes) {
    if (current_pool) {
        this_thread.is_forwarding = false;
        this_thread.last_block = block;
        (current_pool == ZOE_EARLY_POOL ? zoe_early_record_allocation
                                        : zoe_allocated)(current_pool, block, bytes);
    }
    return block;
}

/* ---- C allocation functions ---- */

#define FORWARD_ALLOCATION(call, bytes)   \
    if (!resolve_allocators()) {          \
        return nullptr;                   \
    }                                     \
    zoe_pool current_pool = begin_call(); \
    return end_call(current_pool, call, bytes)

static inline int forward_posix_memalign(const allocator *target, void **block, size_t alignment,
                                         size_t bytes) {
    if (!resolve_allocators()) {
        return ENOMEM;
    }
    zoe_pool current_pool = begin_call();
    int error = target->posix_memalign(block, alignment, bytes);
    end_call(current_pool, error ? nullptr : *block, bytes);
    return error;
}

/* The free is recorded first, since another thread may allocate the address as soon as it is
 * released. */
static inline void forward_free(const allocator *target, void *block) {
    if (!block || !resolve_allocators()) {
        return;
    }
    zoe_pool current_pool = get_recording_pool();
    record_free(current_pool, block);
    if (!current_pool || target->free == libc.free) {
        target->free(block);
        return;
    }
    /* A preloaded allocator may forward the block to the C library's hook. */
    this_thread.is_forwarding = true;
    target->free(block);
    this_thread.is_forwarding = false;
}

/* The C library's reallocarray calls this too. */
static inline void *forward_realloc(const allocator *target, void *old_block, size_t bytes) {
    if (!resolve_allocators()) {
        return nullptr;
    }
    zoe_pool current_pool = begin_call();
    record_free(current_pool, old_block);
    void *block = target->realloc(old_block, bytes);
    if (!block && bytes && old_block) {
        /* `old_block` stays allocated, and only the allocator has its approximate size. */
        bool has_size = current_pool && target->get_usable_size;
        end_call(current_pool, old_block, has_size ? target->get_usable_size(old_block) : 0);
        return nullptr;
    }
    return end_call(current_pool, block, bytes);
}

/* Defines TARGET_malloc and the others, which record a call and pass it to that allocator. */
#define DEFINE_HOOKS(target)                                                           \
    static void *target##_malloc(size_t bytes) {                                       \
        this_thread.is_probed = true;                                                  \
        FORWARD_ALLOCATION((target).malloc(bytes), bytes);                             \
    }                                                                                  \
    static void *target##_calloc(size_t count, size_t size) {                          \
        FORWARD_ALLOCATION((target).calloc(count, size), count * size);                \
    }                                                                                  \
    static void *target##_aligned_alloc(size_t alignment, size_t bytes) {              \
        FORWARD_ALLOCATION((target).aligned_alloc(alignment, bytes), bytes);           \
    }                                                                                  \
    static void *target##_memalign(size_t alignment, size_t bytes) {                   \
        FORWARD_ALLOCATION((target).memalign(alignment, bytes), bytes);                \
    }                                                                                  \
    static void *target##_valloc(size_t bytes) {                                       \
        FORWARD_ALLOCATION((target).valloc(bytes), bytes);                             \
    }                                                                                  \
    static void *target##_pvalloc(size_t bytes) {                                      \
        FORWARD_ALLOCATION((target).pvalloc(bytes), bytes);                            \
    }                                                                                  \
    static int target##_posix_memalign(void **block, size_t alignment, size_t bytes) { \
        return forward_posix_memalign(&(target), block, alignment, bytes);             \
    }                                                                                  \
    static void target##_free(void *block) {                                           \
        forward_free(&(target), block);                                                \
    }                                                                                  \
    static void *target##_realloc(void *old_block, size_t bytes) {                     \
        return forward_realloc(&(target), old_block, bytes);                           \
    }

DEFINE_HOOKS(next)
DEFINE_HOOKS(libc)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a function */
#define EXPORT(name) EXPORTED typeof(name) name __attribute__((alias("next_" #name)));
ALLOCATOR_FUNCTIONS(EXPORT)

/* ---- C++'s operators ----
 * The standard library's call malloc, but an allocator's own do not. They are redirected inside
 * that allocator. As exports they would hide a plugin's own, and exist in programs that have none.
 */

/* Every operator has at most three one-word parameters, so one type can forward them all. */
typedef void *cxx_function(uintptr_t first, uintptr_t second, uintptr_t third);

/* `allocate` may throw, so no state is set that would have to be restored. */
static void *forward_new(cxx_function *allocate, uintptr_t bytes, uintptr_t second,
                         uintptr_t third) {
    this_thread.last_block = nullptr;
    void *block = allocate(bytes, second, third);
    return block == this_thread.last_block ? block : end_call(get_recording_pool(), block, bytes);
}

static void *forward_delete(cxx_function *release, uintptr_t block, uintptr_t second,
                            uintptr_t third) {
    zoe_pool current_pool = block ? begin_call() : 0;
    record_free(current_pool, (void *)block); /* NOLINT(performance-no-int-to-ptr) */
    release(block, second, third);
    if (current_pool) {
        this_thread.is_forwarding = false;
    }
    return nullptr;
}

/* For objects and arrays, with these further parameters. Only delete has a form with the size. */
/* clang-format off */
#define OPERATOR_FORMS(X, suffix) \
    X(new, _Znwm##suffix) X(new, _Znam##suffix) X(delete, _ZdlPv##suffix) X(delete, _ZdaPv##suffix)
#define SIZED_DELETES(X, suffix) X(delete, _ZdlPvm##suffix) X(delete, _ZdaPvm##suffix)
#define OPERATORS(X) \
    OPERATOR_FORMS(X, ) OPERATOR_FORMS(X, RKSt9nothrow_t) OPERATOR_FORMS(X, St11align_val_t) \
    OPERATOR_FORMS(X, St11align_val_tRKSt9nothrow_t) \
    SIZED_DELETES(X, ) SIZED_DELETES(X, St11align_val_t)
/* clang-format on */

#define DEFINE_OPERATOR_HOOK(kind, name)                                          \
    static cxx_function *original##name;                                          \
    static void *hook##name(uintptr_t first, uintptr_t second, uintptr_t third) { \
        return forward_##kind(original##name, first, second, third);              \
    }
OPERATORS(DEFINE_OPERATOR_HOOK)

/* ---- Start ---- */

/* NOLINTBEGIN(performance-no-int-to-ptr): symbols have integer addresses */

static bool redirect_operators(const zoe_elf_module *module) {
#define OPERATOR_ROW(kind, name) {#name, hook##name, &original##name},
    static const struct {
        const char *name;
        cxx_function *hook;
        cxx_function **original;
    } operators[] = {OPERATORS(OPERATOR_ROW)};
    zoe_elf_redirect redirects[ZOE_COUNT_OF(operators)];
    size_t count = 0;
    bool ok = true;
    for (size_t i = 0; i < ZOE_COUNT_OF(operators); i++) {
        uintptr_t original = zoe_elf_find_address(module, operators[i].name, STT_FUNC);
        if (original) {
            *operators[i].original = (cxx_function *)original;
            redirects[count] =
                (zoe_elf_redirect){operators[i].name, original, (uintptr_t)operators[i].hook};
            ok &= zoe_elf_redirect_definition(module, &redirects[count++]);
        }
    }
    return zoe_elf_redirect_references(redirects, count) && ok;
}

/* Where `next` is the C library, every module gets the same address, as without the preload. */
#define REDIRECT_LIBC(name)                                                    \
    libc.name = (typeof(name) *)zoe_elf_find_address(module, #name, STT_FUNC); \
    ok &= zoe_elf_redirect_definition(                                         \
        module,                                                                \
        &(zoe_elf_redirect){#name, (uintptr_t)libc.name,                       \
                            (uintptr_t)(libc.name == next.name ? next_##name : libc_##name)});

static bool redirect_libc(const zoe_elf_module *module) {
    bool ok = true;
    ALLOCATOR_FUNCTIONS(REDIRECT_LIBC)
    return ok;
}

static void find_usable_size(allocator *target, const zoe_elf_module *module) {
    target->get_usable_size =
        (size_t (*)(void *))zoe_elf_find_address(module, "malloc_usable_size", STT_FUNC);
}

/* NOLINTEND(performance-no-int-to-ptr) */

static bool has_redirect_failed;

#define FIND_NEXT_SYMBOL(name) find_next_symbol(#name, &next.name);

static void find_allocators(void) {
    ALLOCATOR_FUNCTIONS(FIND_NEXT_SYMBOL)
    zoe_elf_module module;
    if (zoe_elf_open_module(zoe_elf_find_map((uintptr_t)next.realloc), &module)) {
        find_usable_size(&next, &module);
        has_redirect_failed |= !redirect_operators(&module);
    }
    if (zoe_elf_find_first_definition(zoe_elf_get_first_map(), "gnu_get_libc_version", STT_FUNC,
                                      &module)) {
        find_usable_size(&libc, &module);
        has_redirect_failed |= !redirect_libc(&module);
    }
}

EXPORTED void zoe_detail_hide_allocations(bool hidden) {
    this_thread.is_forwarding = hidden;
}

/* The profiler starts here, and not in some later malloc whose caller holds the C library's locks.
 */
__attribute__((constructor)) static void start_recording(void) {
    zoe_detail_hide_allocations(true);
    /* The C library calls whichever malloc the program really uses. */
    this_thread.is_probed = false;
    char *probe = strdup("probe");
    bool is_reached = this_thread.is_probed;
    void (*release)(void *);
    void *symbol = dlsym(RTLD_DEFAULT, "free");
    memcpy(&release, &symbol, sizeof symbol);
    release(probe);

    if (!is_reached) {
        zoe_log("%s has a malloc of its own, so its allocations are not recorded; report them "
                "through <zoe/memory.h>",
                program_invocation_short_name);
    } else {
        zoe_is_recording();
    }
    if (has_redirect_failed) {
        zoe_log("%s may not make symbol tables writable (mprotect), so the allocations of "
                "RTLD_DEEPBIND modules and of an allocator's operator new are not recorded",
                program_invocation_short_name);
    }
    zoe_pool created = is_reached ? zoe_pool_create("malloc", ZOE_STRLEN) : 0;
    zoe_early_replay(created);
    pool = created;
    zoe_detail_hide_allocations(false);
}

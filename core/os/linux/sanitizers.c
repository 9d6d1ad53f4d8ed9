#include "core/os/sanitizers.h"

#include <stdlib.h>
#include <string.h>

#if defined(ZOE_SANITIZED)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

#define WEAK __attribute__((weak, visibility("default")))

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
WEAK void AnnotateIgnoreWritesBegin(const char *file, int line);
WEAK void AnnotateIgnoreWritesEnd(const char *file, int line);
WEAK void AnnotateBenignRaceSized(const char *file, int line, const void *memory, size_t size,
                                  const char *description);
WEAK void __msan_scoped_disable_interceptor_checks(void);
WEAK void __msan_scoped_enable_interceptor_checks(void);
WEAK void __msan_unpoison(const void *memory, size_t size);
WEAK void __lsan_register_root_region(const void *memory, size_t size);
WEAK void __lsan_ignore_object(const void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

void zoe_sanitizer_suspend_checks(bool is_suspended) {
    /* ThreadSanitizer has one switch for reads and writes. */
    if (!IS_SANITIZED && AnnotateIgnoreWritesBegin) {
        (is_suspended ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
    }
    if (__msan_scoped_disable_interceptor_checks) {
        (is_suspended ? __msan_scoped_disable_interceptor_checks
                      : __msan_scoped_enable_interceptor_checks)();
    }
}

void zoe_sanitizer_ignore_races(const void *memory, size_t size) {
    if (!IS_SANITIZED && AnnotateBenignRaceSized) {
        AnnotateBenignRaceSized(__FILE__, __LINE__, memory, size, "zoe");
    }
}

void zoe_sanitizer_mark_initialized(const void *memory, size_t size) {
    if (__msan_unpoison) {
        __msan_unpoison(memory, size);
    }
}

void zoe_sanitizer_add_root(const void *memory, size_t size) {
    if (memory && __lsan_register_root_region) {
        __lsan_register_root_region(memory, size);
    }
}

void zoe_sanitizer_ignore_leak(const void *block) {
    if (__lsan_ignore_object) {
        __lsan_ignore_object(block);
    }
}

static bool is_under_valgrind;

__attribute__((constructor(101))) static void detect_valgrind(void) {
    const char *preloads = getenv("LD_PRELOAD");
    is_under_valgrind = preloads && strstr(preloads, "/vgpreload_core-");
}

bool zoe_is_under_valgrind(void) {
    return is_under_valgrind;
}

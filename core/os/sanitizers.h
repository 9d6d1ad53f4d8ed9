/* A program built with a sanitizer may load a library that was built without it. The sanitizer
 * then sees the library's calls into libc, but not its stores or atomics, and would report false
 * errors. These functions supply what it lacks. Without such a sanitizer, and in a sanitized build
 * of the library itself, they do nothing. Any thread may call them. */
#ifndef ZOE_OS_SANITIZERS_H
#define ZOE_OS_SANITIZERS_H

#include <stddef.h>

/* Suspends or resumes the checks on the calling thread. Calls nest. */
void zoe_sanitizer_suspend_checks(bool is_suspended);
/* The memory is shared through atomics that ThreadSanitizer cannot see. */
void zoe_sanitizer_ignore_races(const void *memory, size_t size);
/* The library has filled the memory, which MemorySanitizer did not see. */
void zoe_sanitizer_mark_initialized(const void *memory, size_t size);
/* The memory points to heap blocks, so LeakSanitizer must scan it. This holds in every build. */
void zoe_sanitizer_add_root(const void *memory, size_t size);
/* LeakSanitizer must not report this heap block. This holds in every build. */
void zoe_sanitizer_ignore_leak(const void *block);
/* Whether the process runs under one of Valgrind's tools. A signal handler may call it. */
bool zoe_is_under_valgrind(void);

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' names */
__attribute__((weak, visibility("default"))) void __tsan_acquire(void *address);
__attribute__((weak, visibility("default"))) void __tsan_release(void *address);
/* NOLINTEND(bugprone-reserved-identifier) */

static inline bool zoe_is_under_thread_sanitizer(void) {
    return __tsan_acquire;
}

static inline void zoe_sanitizer_acquire(void *lock) {
    if (__tsan_acquire) {
        __tsan_acquire(lock);
    }
}

static inline void zoe_sanitizer_release(void *lock) {
    if (__tsan_release) {
        __tsan_release(lock);
    }
}

#endif

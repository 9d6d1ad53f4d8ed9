/* Checks of the profiler's own invariants. Input from a user, a file or a driver is never asserted.
 */
#ifndef ZOE_CORE_OS_ASSERT_H
#define ZOE_CORE_OS_ASSERT_H

/* Logs the condition and aborts. */
[[noreturn]] void zoe_report_failed_assertion(const char *condition, const char *file, int line);

/* The condition is evaluated only with ZOE_ASSERTIONS, which debug and sanitizer builds define. */
#if defined(ZOE_ASSERTIONS)
#define ZOE_ASSERT(condition) \
    ((condition) ? (void)0 : zoe_report_failed_assertion(#condition, __FILE__, __LINE__))
#else
#define ZOE_ASSERT(condition) ((void)sizeof((condition) ? 1 : 0))
#endif

#endif

/* What the macros of <zoe/zoe.h> expand to. Not for direct use. */
#ifndef ZOE_DETAIL_MACROS_H
#define ZOE_DETAIL_MACROS_H

#if defined(ZOE_DISABLE)

/* Arguments are type-checked and count as used, but are never evaluated. */
#define ZOE_DETAIL_CALL(call) (1 ? (void)0 : (void)(call))
#define ZOE_DETAIL_ENTER(name, color, wait, next) ((void)0)
#define ZOE_DETAIL_ENTER_NAMED(name, length) ZOE_DETAIL_CALL(zoe_site_named(0, name, length))
#define ZOE_DETAIL_END() ((void)0)
#define ZOE_DETAIL_SCOPE(begin) begin
#define ZOE_DETAIL_FRAME(function, name) ((void)0)
#define ZOE_DETAIL_PLOT(name, value, unit) ZOE_DETAIL_CALL(value)

#else

#include "recording.h"

#define ZOE_DETAIL_CALL(call) call
#define ZOE_DETAIL_JOIN_TOKENS(a, b) a##b
#define ZOE_DETAIL_JOIN(a, b) ZOE_DETAIL_JOIN_TOKENS(a, b)

/* These enclose a use of __COUNTER__, for which Clang 22 warns under -Wpedantic. */
#if defined(__clang__)
#define ZOE_DETAIL_COUNTER_BEGIN \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wpedantic\"")
#define ZOE_DETAIL_COUNTER_END _Pragma("clang diagnostic pop")
#else
#define ZOE_DETAIL_COUNTER_BEGIN
#define ZOE_DETAIL_COUNTER_END
#endif
#define ZOE_DETAIL_UNIQUE_NAME(prefix) \
    ZOE_DETAIL_COUNTER_BEGIN ZOE_DETAIL_JOIN(prefix, __COUNTER__) ZOE_DETAIL_COUNTER_END

/* Declares `variable`, a zoe_static_site for this line. The other headers' macros use it too. */
#define ZOE_DETAIL_SITE(variable, name, color, wait) \
    static zoe_static_site variable = {0, __LINE__, color, wait, name, __func__, __FILE__}

#define ZOE_DETAIL_ENTER(name, color, wait, next)                      \
    do {                                                               \
        ZOE_DETAIL_SITE(zoe_here, name, color, wait);                  \
        zoe_inline_enter(zoe_get_static_site_handle(&zoe_here), next); \
    } while (0)

#define ZOE_DETAIL_ENTER_NAMED(name, length)                                                  \
    do {                                                                                      \
        ZOE_DETAIL_SITE(zoe_here, "", 0, ZOE_WAIT_NONE);                                      \
        zoe_inline_enter(zoe_site_named(zoe_get_static_site_handle(&zoe_here), name, length), \
                         false);                                                              \
    } while (0)

#define ZOE_DETAIL_END() zoe_inline_end()

/* Handles up to this one are the "(too many names)" placeholders for definitions that failed. A
 * signal handler that interrupts another definition gets one too, so they are never cached. */
#define ZOE_DETAIL_LAST_PLACEHOLDER 8u

/* Sets `handle` to the result of `create`, which each expansion evaluates about once. */
#define ZOE_DETAIL_CACHED(handle, create)                                                    \
    static uint32_t zoe_cache;                                                               \
    uint32_t handle = ZOE_DETAIL_LOAD(&zoe_cache);                                           \
    if (!(handle)) {                                                                         \
        (handle) = (create);                                                                 \
        ZOE_DETAIL_STORE(&zoe_cache, (handle) > ZOE_DETAIL_LAST_PLACEHOLDER ? (handle) : 0); \
    }

#define ZOE_DETAIL_FRAME(function, name)                                   \
    do {                                                                   \
        ZOE_DETAIL_CACHED(zoe_set, zoe_frame_set_create(name, ZOE_STRLEN)) \
        function(zoe_set);                                                 \
    } while (0)

#define ZOE_DETAIL_PLOT(name, value, unit)                                                 \
    do {                                                                                   \
        ZOE_DETAIL_CACHED(zoe_series, zoe_plot_create(name, ZOE_STRLEN, unit, ZOE_STRLEN)) \
        ZOE_DETAIL_PLOT_NUMBER(zoe_series, value);                                         \
    } while (0)

#if defined(__cplusplus)

struct zoe_scope {
    zoe_scope() = default;
    zoe_scope(const zoe_scope &) = delete;
    zoe_scope &operator=(const zoe_scope &) = delete;
    ZOE_DETAIL_ALWAYS_INLINE ~zoe_scope() {
        zoe_inline_end();
    }
};

#define ZOE_DETAIL_SCOPE(begin) \
    begin;                      \
    zoe_scope ZOE_DETAIL_UNIQUE_NAME(zoe_scope_)

extern "C++" {
template <typename Number> inline void zoe_plot_number(zoe_plot plot, Number value) {
    if (static_cast<Number>(0.5) > Number() && static_cast<Number>(0.5) < static_cast<Number>(1)) {
        zoe_plot_double(plot, static_cast<double>(value));
    } else {
        zoe_plot_int(plot, static_cast<int64_t>(value));
    }
}
}

#define ZOE_DETAIL_PLOT_NUMBER(plot, value) zoe_plot_number(plot, +(value))

#else

#if defined(__GNUC__)
ZOE_DETAIL_INLINE void zoe_scope_exit(const char *scope) {
    (void)scope;
    zoe_inline_end();
}

#define ZOE_DETAIL_SCOPE(begin) \
    begin;                      \
    __attribute__((cleanup(zoe_scope_exit), unused)) char ZOE_DETAIL_UNIQUE_NAME(zoe_scope_) = 0
#endif

/* clang-format off */
#define ZOE_DETAIL_PLOT_NUMBER(plot, value)                                                  \
    _Generic(+(value), float: 1, double: 1, long double: 1, default: 0)                      \
        ? zoe_plot_double(plot, (double)(value)) : zoe_plot_int(plot, (int64_t)(value))
/* clang-format on */

#endif
#endif
#endif

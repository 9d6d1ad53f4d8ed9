/* How public functions are declared. Not for direct use. */
#ifndef ZOE_DETAIL_API_H
#define ZOE_DETAIL_API_H

/* A declaration ends in ZOE_IF_DISABLED(result), which under ZOE_DISABLE turns it into an inline
 * function that only returns that result. The trailing struct takes the semicolon. */
#if defined(ZOE_DISABLE)
#define ZOE_API static inline
#define ZOE_IF_DISABLED(...) \
    {                        \
        return __VA_ARGS__;  \
    }                        \
    struct zoe_disabled
#elif defined(__GNUC__) && !defined(ZOE_BUILDING_STATIC)
#define ZOE_API extern __attribute__((visibility("default")))
#define ZOE_IF_DISABLED(...)
#else
#define ZOE_API extern
#define ZOE_IF_DISABLED(...)
#endif

#if defined(__GNUC__)
#define ZOE_PRINTF(format_index, first_argument) \
    __attribute__((format(printf, format_index, first_argument)))
#define ZOE_DETAIL_QUIET_BEGIN \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"")
#define ZOE_DETAIL_QUIET_END _Pragma("GCC diagnostic pop")
#else
#define ZOE_PRINTF(format_index, first_argument)
#define ZOE_DETAIL_QUIET_BEGIN
#define ZOE_DETAIL_QUIET_END
#endif

#if defined(__cplusplus)
#define ZOE_DECLARATIONS_BEGIN ZOE_DETAIL_QUIET_BEGIN extern "C" {
#define ZOE_DECLARATIONS_END \
    }                        \
    ZOE_DETAIL_QUIET_END
#else
#define ZOE_DECLARATIONS_BEGIN ZOE_DETAIL_QUIET_BEGIN
#define ZOE_DECLARATIONS_END ZOE_DETAIL_QUIET_END
#endif

#endif

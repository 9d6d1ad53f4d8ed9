/* What "TracyC.h" and "Tracy.hpp" share. Not for direct use. */
#ifndef ZOE_TRACY_COMMON_H
#define ZOE_TRACY_COMMON_H

#include <stddef.h>
#include <stdint.h>

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TracyConcat
#define TracyConcatIndirect(a, b) a##b
#define TracyConcat(a, b) TracyConcatIndirect(a, b)
#endif

#if defined(TRACY_ENABLE) && !defined(ZOE_DISABLE)
#include "abi.h"
#define ZOE_TRACY_ENABLED 1
#define ZOE_TRACY(...) __VA_ARGS__
#define ZOE_TRACY_OR(enabled, disabled) enabled
#else
/* Arguments are not expanded, since they may use identifiers that exist only under TRACY_ENABLE. */
#define ZOE_TRACY(...)
#define ZOE_TRACY_OR(enabled, disabled) disabled
#endif

#define ZOE_TRACY_SITE(zone, name, color)                                                      \
    static zoe_static_site zoe_site_of_##zone = {0,    TracyLine,     color,    ZOE_WAIT_NONE, \
                                                 name, TracyFunction, TracyFile}

#ifdef TRACY_MANUAL_LIFETIME
#define ZOE_TRACY_STARTED ZOE_TRACY_OR((___tracy_profiler_started() != 0), 0)
#else
#define ZOE_TRACY_STARTED ZOE_TRACY_OR(1, 0)
#endif

#endif

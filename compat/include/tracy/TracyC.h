/* Tracy's C macros, recorded by Zoetrope. Link zoe::tracy; docs/tracy.md has the mapping.
 * As in Tracy, they expand to nothing without TRACY_ENABLE, and most include a semicolon. */
#ifndef ZOE_TRACY_C_H
#define ZOE_TRACY_C_H

#include "detail/common.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

#ifdef ZOE_TRACY_ENABLED

ZOE_DETAIL_INLINE TracyCZoneCtx zoe_tracy_begin(zoe_static_site *site, int32_t active) {
    TracyCZoneCtx zone = {0, active};
    if (active) {
        zoe_inline_enter(zoe_get_static_site_handle(site), false);
    }
    return zone;
}

ZOE_DETAIL_INLINE void zoe_tracy_end(TracyCZoneCtx zone) {
    if (zone.active) {
        zoe_inline_end();
    }
}

#else

typedef const void *TracyCZoneCtx;
typedef const void *TracyCLockCtx;

#endif

/* ---- Zones ---- */

#define TracyCZoneNC(zone, name, color, active)  \
    ZOE_TRACY(ZOE_TRACY_SITE(zone, name, color); \
              TracyCZoneCtx zone = zoe_tracy_begin(&zoe_site_of_##zone, active);)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, TracyFunction, color, active)
#define TracyCZone(zone, active) TracyCZoneC(zone, 0, active)
#define TracyCZoneEnd(zone) ZOE_TRACY(zoe_tracy_end(zone);)
#define TracyCZoneText(zone, text, length) ZOE_TRACY(___tracy_emit_zone_text(zone, text, length);)
#define TracyCZoneName(zone, text, length) ZOE_TRACY(___tracy_emit_zone_name(zone, text, length);)
#define TracyCZoneColor(zone, color) ZOE_TRACY(___tracy_emit_zone_color(zone, color);)
#define TracyCZoneValue(zone, value) ZOE_TRACY(___tracy_emit_zone_value(zone, value);)

/* ---- Frames, plots and messages ---- */

#define TracyCFrameMark ZOE_TRACY(ZOE_FRAME();)
#define TracyCFrameMarkNamed(name) ZOE_TRACY(___tracy_emit_frame_mark(name);)
#define TracyCFrameMarkStart(name) ZOE_TRACY(___tracy_emit_frame_mark_start(name);)
#define TracyCFrameMarkEnd(name) ZOE_TRACY(___tracy_emit_frame_mark_end(name);)
#define TracyCFrameImage(...) ZOE_TRACY(___tracy_emit_frame_image(__VA_ARGS__);)

#define TracyCPlot(name, value) ZOE_TRACY(___tracy_emit_plot(name, value);)
#define TracyCPlotF(name, value) ZOE_TRACY(___tracy_emit_plot_float(name, value);)
#define TracyCPlotI(name, value) ZOE_TRACY(___tracy_emit_plot_int(name, value);)
#define TracyCPlotConfig(...) ZOE_TRACY(___tracy_emit_plot_config(__VA_ARGS__);)

#define TracyCMessage(text, length) ZOE_TRACY(___tracy_emit_message(text, length, 0);)
#define TracyCMessageL(text) ZOE_TRACY(___tracy_emit_messageL(text, 0);)
#define TracyCMessageC(text, length, color) \
    ZOE_TRACY(___tracy_emit_messageC(text, length, color, 0);)
#define TracyCMessageLC(text, color) ZOE_TRACY(___tracy_emit_messageLC(text, color, 0);)
#define TracyCAppInfo(text, length) ZOE_TRACY(___tracy_emit_message_appinfo(text, length);)

/* ---- Memory ---- */

#define TracyCAlloc(block, bytes) ZOE_TRACY(___tracy_emit_memory_alloc(block, bytes, 0))
#define TracyCFree(block) ZOE_TRACY(___tracy_emit_memory_free(block, 0))
#define TracyCAllocN(block, bytes, pool) \
    ZOE_TRACY(___tracy_emit_memory_alloc_named(block, bytes, 0, pool))
#define TracyCFreeN(block, pool) ZOE_TRACY(___tracy_emit_memory_free_named(block, 0, pool))
#define TracyCMemoryDiscard(pool) ZOE_TRACY(___tracy_emit_memory_discard(pool, 0);)
#define TracyCSecureAlloc TracyCAlloc
#define TracyCSecureFree TracyCFree
#define TracyCSecureAllocN TracyCAllocN
#define TracyCSecureFreeN TracyCFreeN
#define TracyCSecureMemoryDiscard TracyCMemoryDiscard

/* ---- Threads, fibers and locks ---- */

#define TracyCSetThreadName(name) ZOE_TRACY(___tracy_set_thread_name(name);)
#define TracyCFiberEnter(name) ZOE_TRACY(___tracy_fiber_enter(name);)
#define TracyCFiberLeave ZOE_TRACY(___tracy_fiber_leave();)

#define TracyCLockAnnounce(lock)                                                             \
    ZOE_TRACY({                                                                              \
        const zoe_tracy_location zoe_here = {#lock, TracyFunction, TracyFile, TracyLine, 0}; \
        (lock) = ___tracy_announce_lockable_ctx(&zoe_here);                                  \
    })
#define TracyCLockTerminate(lock) ZOE_TRACY(___tracy_terminate_lockable_ctx(lock);)
#define TracyCLockBeforeLock(lock) ZOE_TRACY(___tracy_before_lock_lockable_ctx(lock);)
#define TracyCLockAfterLock(lock) ZOE_TRACY(___tracy_after_lock_lockable_ctx(lock);)
#define TracyCLockAfterUnlock(lock) ZOE_TRACY(___tracy_after_unlock_lockable_ctx(lock);)
#define TracyCLockAfterTryLock(...) ZOE_TRACY(___tracy_after_try_lock_lockable_ctx(__VA_ARGS__);)
#define TracyCLockCustomName(...) ZOE_TRACY(___tracy_custom_name_lockable_ctx(__VA_ARGS__);)
#define TracyCLockMark(lock) ZOE_TRACY((void)(lock);)

/* ---- The profiler ---- */

#define TracyCIsConnected ZOE_TRACY_OR(___tracy_connected(), 0)
#define TracyCIsStarted ZOE_TRACY_STARTED
#define TracyCBeginSamplingProfiling() ZOE_TRACY_OR(___tracy_begin_sampling_profiling(), 0)
#define TracyCEndSamplingProfiling() ZOE_TRACY(___tracy_end_sampling_profiling())

/* ---- Call stack variants, which record no stack ---- */

#define TracyCZoneS(zone, depth, active) TracyCZone(zone, active)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneN(zone, name, active)
#define TracyCZoneCS(zone, color, depth, active) TracyCZoneC(zone, color, active)
#define TracyCZoneNCS(zone, name, color, depth, active) TracyCZoneNC(zone, name, color, active)
#define TracyCMessageS(text, length, depth) TracyCMessage(text, length)
#define TracyCMessageLS(text, depth) TracyCMessageL(text)
#define TracyCMessageCS(text, length, color, depth) TracyCMessageC(text, length, color)
#define TracyCMessageLCS(text, color, depth) TracyCMessageLC(text, color)
#define TracyCAllocS(block, bytes, depth) TracyCAlloc(block, bytes)
#define TracyCFreeS(block, depth) TracyCFree(block)
#define TracyCAllocNS(block, bytes, depth, pool) TracyCAllocN(block, bytes, pool)
#define TracyCFreeNS(block, depth, pool) TracyCFreeN(block, pool)
#define TracyCMemoryDiscardS(pool, depth) ZOE_TRACY(___tracy_emit_memory_discard(pool, 0))
#define TracyCSecureAllocS TracyCAllocS
#define TracyCSecureFreeS TracyCFreeS
#define TracyCSecureAllocNS TracyCAllocNS
#define TracyCSecureFreeNS TracyCFreeNS
#define TracyCSecureMemoryDiscardS TracyCMemoryDiscardS

#endif

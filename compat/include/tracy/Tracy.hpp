/* Tracy's C++ macros, recorded by Zoetrope. Link zoe::tracy; docs/tracy.md has the mapping.
 * As in Tracy, they expand to nothing without TRACY_ENABLE. */
#ifndef ZOE_TRACY_HPP
#define ZOE_TRACY_HPP

#include "detail/classes.hpp"
#include "detail/colors.hpp"

/* ---- Zones ---- */

#define ZoneNamedNC(zone, name, color, active)   \
    ZOE_TRACY(ZOE_TRACY_SITE(zone, name, color); \
              tracy::ScopedZone zone(&zoe_site_of_##zone, active))
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, TracyFunction, color, active)
#define ZoneNamed(zone, active) ZoneNamedC(zone, 0, active)

/* The name and the colour may be computed at run time. */
#define ZoneTransientNC(zone, name, color, active) \
    ZOE_TRACY(ZOE_TRACY_SITE(zone, "", 0);         \
              tracy::ScopedZone zone(&zoe_site_of_##zone, name, color, active))
#define ZoneTransientN(zone, name, active) ZoneTransientNC(zone, name, 0, active)
#define ZoneTransient(zone, active) ZoneNamed(zone, active)

/* Nested scopes reuse one variable name, by which ZoneText and the like find the innermost. */
#if defined(__GNUC__)
#define ZOE_TRACY_SHADOWING(...)                                                               \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") __VA_ARGS__; \
    _Pragma("GCC diagnostic pop") static_cast<void>(0)
#else
#define ZOE_TRACY_SHADOWING(...) __VA_ARGS__
#endif
#define ZoneScopedNC(name, color) \
    ZOE_TRACY(ZOE_TRACY_SHADOWING(ZoneNamedNC(___tracy_scoped_zone, name, color, true)))
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(TracyFunction, color)
#define ZoneScoped ZoneScopedC(0)

#define ZoneTextV(zone, ...) ZOE_TRACY((zone).Text(__VA_ARGS__))
#define ZoneTextVF(zone, ...) ZOE_TRACY((zone).TextFmt(__VA_ARGS__))
#define ZoneNameV(zone, ...) ZOE_TRACY((zone).Name(__VA_ARGS__))
#define ZoneNameVF(zone, ...) ZOE_TRACY((zone).NameFmt(__VA_ARGS__))
#define ZoneColorV(zone, ...) ZOE_TRACY((zone).Color(__VA_ARGS__))
#define ZoneValueV(zone, ...) ZOE_TRACY((zone).Value(__VA_ARGS__))
#define ZoneIsActiveV(zone) ZOE_TRACY_OR((zone).IsActive(), false)
#define ZoneText(...) ZoneTextV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(...) ZoneNameV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(...) ZoneColorV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneValue(...) ZoneValueV(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

/* ---- Frames, plots and messages ---- */

#define FrameMark ZOE_TRACY(ZOE_FRAME())
#define FrameMarkNamed(name) ZOE_TRACY(___tracy_emit_frame_mark(name))
#define FrameMarkStart(name) ZOE_TRACY(___tracy_emit_frame_mark_start(name))
#define FrameMarkEnd(name) ZOE_TRACY(___tracy_emit_frame_mark_end(name))
#define FrameImage(...) ZOE_TRACY(___tracy_emit_frame_image(__VA_ARGS__))

#define TracyPlot(name, value) ZOE_TRACY(tracy::Plot(name, value))
#define TracyPlotConfig(name, format, ...) \
    ZOE_TRACY(___tracy_emit_plot_config(name, static_cast<int32_t>(format), __VA_ARGS__))

#define TracyMessage(text, length) ZOE_TRACY(___tracy_emit_message(text, length, 0))
#define TracyMessageL(text) ZOE_TRACY(___tracy_emit_messageL(text, 0))
#define TracyMessageC(text, length, color) ZOE_TRACY(___tracy_emit_messageC(text, length, color, 0))
#define TracyMessageLC(text, color) ZOE_TRACY(___tracy_emit_messageLC(text, color, 0))
#define TracyAppInfo(text, length) ZOE_TRACY(___tracy_emit_message_appinfo(text, length))
#define TracySetProgramName(name) ZOE_TRACY(ZOE_FACT("program", name);)

/* ---- Memory ---- */

#define TracyAlloc(block, bytes) ZOE_TRACY(___tracy_emit_memory_alloc(block, bytes, 0))
#define TracyFree(block) ZOE_TRACY(___tracy_emit_memory_free(block, 0))
#define TracyAllocN(block, bytes, pool) \
    ZOE_TRACY(___tracy_emit_memory_alloc_named(block, bytes, 0, pool))
#define TracyFreeN(block, pool) ZOE_TRACY(___tracy_emit_memory_free_named(block, 0, pool))
#define TracyMemoryDiscard(pool) ZOE_TRACY(___tracy_emit_memory_discard(pool, 0))
#define TracySecureAlloc TracyAlloc
#define TracySecureFree TracyFree
#define TracySecureAllocN TracyAllocN
#define TracySecureFreeN TracyFreeN
#define TracySecureMemoryDiscard TracyMemoryDiscard

/* ---- Fibers and locks ---- */

#define TracyFiberEnter(name) ZOE_TRACY(___tracy_fiber_enter(name))
#define TracyFiberEnterHint(name, group) TracyFiberEnter(name)
#define TracyFiberLeave ZOE_TRACY(___tracy_fiber_leave())

#define LockableBase(type) ZOE_TRACY_OR(tracy::Lockable<type>, type)
#define TracyLockableN(type, lock, name) \
    LockableBase(type) lock ZOE_TRACY({name, TracyFile, TracyLine})
#define TracyLockable(type, lock) TracyLockableN(type, lock, #lock)
#define SharedLockableBase LockableBase
#define TracySharedLockableN TracyLockableN
#define TracySharedLockable TracyLockable
#define LockableName(lock, name, length) ZOE_TRACY((lock).CustomName(name, length))
#define LockMark(lock) static_cast<void>(lock)

/* ---- The profiler ---- */

#define TracyIsConnected ZOE_TRACY_OR((___tracy_connected() != 0), false)
#define TracyIsStarted (ZOE_TRACY_STARTED != 0)
#define TracyNoop ZOE_TRACY(zoe_is_running())

/* Viewers cannot call into the program. */
#define TracySourceCallbackRegister(...) ZOE_TRACY(tracy::Ignore(__VA_ARGS__))
#define TracyParameterRegister(...) ZOE_TRACY(tracy::Ignore(__VA_ARGS__))
#define TracyParameterSetup(...) ZOE_TRACY(tracy::Ignore(__VA_ARGS__))

/* ---- Call stack variants, which record no stack ---- */

#define ZoneNamedS(zone, depth, active) ZoneNamed(zone, active)
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedN(zone, name, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedC(zone, color, active)
#define ZoneNamedNCS(zone, name, color, depth, active) ZoneNamedNC(zone, name, color, active)
#define ZoneTransientS(zone, depth, active) ZoneTransient(zone, active)
#define ZoneTransientNS(zone, name, depth, active) ZoneTransientN(zone, name, active)
#define ZoneScopedS(depth) ZoneScoped
#define ZoneScopedNS(name, depth) ZoneScopedN(name)
#define ZoneScopedCS(color, depth) ZoneScopedC(color)
#define ZoneScopedNCS(name, color, depth) ZoneScopedNC(name, color)
#define TracyMessageS(text, length, depth) TracyMessage(text, length)
#define TracyMessageLS(text, depth) TracyMessageL(text)
#define TracyMessageCS(text, length, color, depth) TracyMessageC(text, length, color)
#define TracyMessageLCS(text, color, depth) TracyMessageLC(text, color)
#define TracyAllocS(block, bytes, depth) TracyAlloc(block, bytes)
#define TracyFreeS(block, depth) TracyFree(block)
#define TracyAllocNS(block, bytes, depth, pool) TracyAllocN(block, bytes, pool)
#define TracyFreeNS(block, depth, pool) TracyFreeN(block, pool)
#define TracyMemoryDiscardS(pool, depth) TracyMemoryDiscard(pool)
#define TracySecureAllocS TracyAllocS
#define TracySecureFreeS TracyFreeS
#define TracySecureAllocNS TracyAllocNS
#define TracySecureFreeNS TracyFreeNS
#define TracySecureMemoryDiscardS TracyMemoryDiscardS

#endif

/* The C++ names behind the macros of "Tracy.hpp", and those that engines use directly. */
#ifndef ZOE_TRACY_CLASSES_HPP
#define ZOE_TRACY_CLASSES_HPP

#include "common.h"

#ifdef ZOE_TRACY_ENABLED
#include <zoe/locks.h>
#endif

namespace tracy {

enum class PlotFormatType : uint8_t {
    Number,
    Memory,
    Percentage
};

#ifndef ZOE_TRACY_ENABLED

static inline void SetThreadName(const char *) {
}

static inline void SetThreadNameWithHint(const char *, int32_t) {
}

#else

/* These names must differ from Tracy's own for the linker, since one program may contain both. */
inline namespace on_zoetrope {

using SourceLocationData = zoe_tracy_location;

class ScopedZone {
  public:
    ZOE_DETAIL_ALWAYS_INLINE ScopedZone(zoe_static_site *site, bool active) : active_(active) {
        if (active) {
            zoe_inline_enter(zoe_get_static_site_handle(site), false);
        }
    }
    ScopedZone(zoe_static_site *site, const char *name, uint32_t color, bool active)
        : active_(active) {
        if (active) {
            zoe_inline_enter(zoe_site_named(zoe_get_static_site_handle(site), name, ZOE_STRLEN),
                             false);
            if (color) {
                zoe_zone_color(color);
            }
        }
    }
    ScopedZone(const SourceLocationData *location, int32_t /* depth */ = -1, bool active = true)
        : active_(active) {
        ___tracy_emit_zone_begin(location, active);
    }
    ScopedZone(uint32_t line, const char *file, size_t file_length, const char *function,
               size_t function_length, const char *name, size_t name_length, uint32_t color,
               int32_t /* depth */ = -1, bool active = true)
        : active_(active) {
        if (active) {
            ___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc_name(line, file, file_length,
                                                                      function, function_length,
                                                                      name, name_length, color),
                                           true);
        }
    }
    ScopedZone(uint32_t line, const char *file, size_t file_length, const char *function,
               size_t function_length, const char *name, size_t name_length, int32_t depth,
               bool active = true)
        : ScopedZone(line, file, file_length, function, function_length, name, name_length, 0u,
                     depth, active) {
    }
    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;

    ZOE_DETAIL_ALWAYS_INLINE ~ScopedZone() {
        if (active_) {
            zoe_inline_end();
        }
    }

    bool IsActive() const {
        return active_;
    }
    void Text(const char *text, size_t length) const {
        ___tracy_emit_zone_text(context(), text, length);
    }
    void Name(const char *text, size_t length) const {
        ___tracy_emit_zone_name(context(), text, length);
    }
    void Color(uint32_t color) const {
        ___tracy_emit_zone_color(context(), color);
    }
    void Value(uint64_t value) const {
        ___tracy_emit_zone_value(context(), value);
    }
    template <typename... Arguments> void TextFmt(Arguments... arguments) const {
        /* Through a pointer, because a non-literal format would cause a warning. */
        void (*print)(const char *, ...) = zoe_zone_textf;
        if (active_) {
            print(arguments...);
        }
    }
    template <typename... Arguments> void NameFmt(Arguments... arguments) const {
        TextFmt(arguments...);
    }

  private:
    TracyCZoneCtx context() const {
        return {0, active_};
    }

    const bool active_;
};

template <typename Mutex> class Lockable : public zoe_lockable<Mutex> {
  public:
    Lockable(const SourceLocationData *location)
        : Lockable(location->function, location->file, location->line) {
    }
    Lockable(const char *name, const char *file, uint32_t line)
        : zoe_lockable<Mutex>(site(name, file, line)) {
    }
    void CustomName(const char *name, size_t length) {
        this->rename(name, length);
    }
    void Mark(const SourceLocationData *) {
    }

  private:
    static zoe_lock site(const char *name, const char *file, uint32_t line) {
        zoe_site_desc desc = {name, ZOE_STRLEN, "", 0, file, ZOE_STRLEN, line, 0, ZOE_WAIT_WORK};
        return zoe_site_create(&desc);
    }
};

template <typename Mutex> using SharedLockable = Lockable<Mutex>;

inline void Plot(const char *name, double value) {
    ___tracy_emit_plot(name, value);
}

inline void Plot(const char *name, int64_t value) {
    ___tracy_emit_plot_int(name, value);
}

inline void SetThreadName(const char *name) {
    zoe_thread_name(name, ZOE_STRLEN);
}

inline void SetThreadNameWithHint(const char *name, int32_t /* group */) {
    SetThreadName(name);
}

inline void StartupProfiler() {
    ___tracy_startup_profiler();
}

inline void ShutdownProfiler() {
    ___tracy_shutdown_profiler();
}

inline bool IsProfilerStarted() {
    return zoe_is_running();
}

template <typename... Arguments> void Ignore(const Arguments &...) {
}

} // namespace on_zoetrope
#endif
} // namespace tracy

#endif

/* Converts hooked calls to frames and zones, and draws the overlay. */
#include <stdatomic.h>
#include <string.h>

#include "core/base/array.h"
#include "core/os/error_state.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "gpu/opengl/collisions.h"
#include "inject/opengl/overlay.h"

/* Without swaps, the frame's span ends after this many zones, so that they can be delivered. */
static constexpr uint32_t MAX_ZONES_IN_SPAN = 8192;
static constexpr unsigned GL_COLOR_CLEAR_VALUE = 0x0C22;

/* Set once the program times the GPU itself. */
static uint64_t (*_Atomic get_program_frame_number)(void);

static zoe_overlay_settings overlay_settings;
static bool is_overlay_enabled;

__attribute__((constructor)) static void read_settings(void) {
    const char *text = zoe_os_get_variable("ZOE_OVERLAY");
    if (text) {
        zoe_overlay_parse_settings(text, &overlay_settings);
        is_overlay_enabled = overlay_settings.form != ZOE_OVERLAY_HIDDEN;
    }
}

static zoe_site get_call_site(zoe_gl_call *call) {
    zoe_site site = call->site;
    if (!site) {
        site = zoe_site_create(&(zoe_site_desc){call->name, ZOE_STRLEN, .wait = call->wait});
        call->site = site;
    }
    return site;
}

/* A statically linked program records its own stream, which the preload's would duplicate. */
static bool program_has_own_stream(void) {
    return get_program_frame_number && get_program_frame_number != zoe_frame_number;
}

/* ---- Frames ----
 * GLFW clears a new window to the default colour, swaps and releases the context. That is not a
 * frame, so the frame mark of such a first swap is deferred until the context is used again. */

static void mark_frame(zoe_window_id window) {
    if (is_overlay_enabled || !program_has_own_stream()) {
        zoe_window_end_frame(window);
    }
}

static void mark_pending_frame(zoe_tracked_context *context) {
    if (context && context->pending_window.system) {
        mark_frame(context->pending_window);
        context->pending_window = (zoe_window_id){0};
    }
}

/* ---- GPU zones ---- */

static void *get_current_context(void) {
    return zoe_current_context;
}

static void end_zones(zoe_tracked_context *context, uint32_t remaining_count) {
    for (; context->open_zone_count > remaining_count; context->open_zone_count--) {
        zoe_gl_end(context->collector);
    }
}

/* Begins the frame's span and the pushed groups, unless they are open. A group that stays pushed
 * across a swap thus gets a span in each frame. */
static void begin_zones(zoe_tracked_context *context) {
    static zoe_gl_call frame = {"frame"};
    if (context->is_compiling_list || get_program_frame_number || !context->load) {
        return;
    }
    if (!context->was_collector_attempted) {
        context->was_collector_attempted = true;
        context->collector =
            zoe_gl_create(&(zoe_gl_desc){context->load, .current_context = get_current_context});
    }
    if (!context->open_zone_count) {
        zoe_gl_begin(context->collector, get_call_site(&frame));
        context->open_zone_count = 1;
        context->zone_count = 0;
    }
    for (; context->open_zone_count <= ZOE_MIN(context->group_count, ZOE_MAX_TRACKED_GROUPS);
         context->open_zone_count++) {
        zoe_gl_begin(context->collector, context->groups[context->open_zone_count - 1]);
        context->zone_count++;
    }
}

static void before_work(void) {
    zoe_tracked_context *context = zoe_current_context;
    if (context) {
        mark_pending_frame(context);
        context->has_work = true;
        context->has_only_cleared = false;
        if (context->open_zone_count <= context->group_count) {
            begin_zones(context);
        }
    }
}

static bool has_default_clear_color(const zoe_tracked_context *context) {
    auto get_floats =
        context->load ? (void (*)(unsigned, float *))context->load("glGetFloatv") : nullptr;
    float color[4] = {0};
    if (get_floats) {
        get_floats(GL_COLOR_CLEAR_VALUE, color);
    }
    return color[0] == 0 && color[1] == 0 && color[2] == 0 && color[3] == 0;
}

static void before_clear(void) {
    zoe_tracked_context *context = zoe_current_context;
    bool is_first = context && !context->has_work && !context->has_swapped;
    before_work();
    if (is_first && has_default_clear_color(context)) {
        context->has_only_cleared = true;
    }
}

static void push_site(zoe_site site) {
    zoe_tracked_context *context = zoe_current_context;
    if (!context) {
        return;
    }
    if (context->group_count < ZOE_MAX_TRACKED_GROUPS) {
        context->groups[context->group_count] = site;
    }
    context->group_count++;
    before_work();
}

static void push_group(const char *name, int length) {
    push_site(zoe_site_named(0, name, length < 0 ? ZOE_STRLEN : (size_t)length));
}

static void begin_gpu_zone(zoe_gl_call *call) {
    push_site(get_call_site(call));
}

static void pop_group(void) {
    zoe_tracked_context *context = zoe_current_context;
    if (!context || !context->group_count) {
        return;
    }
    context->group_count--;
    /* A timestamp query would be compiled into the display list, so the zone ends at glEndList. */
    if (!context->is_compiling_list) {
        bool is_span_full = !context->group_count && context->zone_count >= MAX_ZONES_IN_SPAN;
        end_zones(context, is_span_full ? 0 : context->group_count + 1);
        if (is_span_full) {
            zoe_gl_collect(context->collector);
        }
    }
}

static void set_compiling_list(bool is_compiling) {
    zoe_tracked_context *context = zoe_current_context;
    if (context) {
        context->is_compiling_list = is_compiling;
        end_zones(context, context->group_count + 1);
    }
}

static void end_span(void) {
    if (zoe_current_context && !zoe_current_context->is_compiling_list) {
        end_zones(zoe_current_context, 0);
    }
}

static void collect_results(void) {
    if (zoe_current_context) {
        zoe_gl_collect(zoe_current_context->collector);
    }
}

/* The GPU may be idle after a flush, indefinitely if the context never swaps. So the span ends
 * here, unless that would split a group. */
static void before_flush(void) {
    if (zoe_current_context && !zoe_current_context->group_count) {
        end_span();
    }
}

static void after_flush(void) {
    if (zoe_current_context && !zoe_current_context->has_swapped) {
        collect_results();
    }
}

static bool was_disjoint(void) {
    return zoe_current_context && zoe_gl_was_disjoint(zoe_current_context->collector);
}

static void destroy_collector(void) {
    end_span();
    if (zoe_current_context) {
        zoe_gl_destroy(zoe_current_context->collector);
        zoe_current_context->collector = nullptr;
    }
}

static void defer_to_program(uint64_t (*frame_number)(void)) {
    get_program_frame_number = frame_number;
    destroy_collector();
}

/* ---- The program's queries ---- */

static void before_query(unsigned name) {
    if (zoe_current_context && !zoe_current_context->is_compiling_list) {
        zoe_gl_release_query(zoe_current_context->collector, name);
    }
}

/* Skips the collector's names. Without the profiler they would be unused, and glDeleteQueries would
 * ignore them. */
static int delete_queries(int count, const unsigned *names, void (*real)(int, const unsigned *)) {
    const zoe_gl *collector = zoe_current_context ? zoe_current_context->collector : nullptr;
    bool has_collision = false;
    for (int i = 0; names && !has_collision && i < count; i++) {
        has_collision = zoe_gl_owns_query(collector, names[i]);
    }
    for (int i = 0; has_collision && i < count; i++) {
        if (!zoe_gl_owns_query(collector, names[i])) {
            real(1, &names[i]);
        }
    }
    return has_collision ? 0 : count;
}

/* ---- CPU zones ---- */

static thread_local bool is_cpu_zone_open;

static void begin_cpu_zone(zoe_gl_call *call) {
    is_cpu_zone_open = !program_has_own_stream();
    if (is_cpu_zone_open) {
        zoe_begin(get_call_site(call));
    }
}

static void end_cpu_zone(void) {
    if (is_cpu_zone_open) {
        zoe_end();
    }
}

/* ---- Contexts ---- */

static void before_bind(void *handle) {
    if (zoe_current_context && zoe_current_context->handle != handle) {
        zoe_current_context->pending_window = (zoe_window_id){0};
        end_span();
        collect_results();
    }
}

static void before_destroy(void *display, void *handle) {
    if (zoe_current_context && zoe_context_matches(zoe_current_context, display, handle)) {
        end_span();
    }
    zoe_contexts_destroy(display, handle);
    if (!handle) {
        zoe_window_remove(display, 0);
    }
}

static void before_destroy_surface(void *display, void *surface) {
    if (surface) {
        zoe_window_remove(display, (uintptr_t)surface);
    }
}

static void before_exit(void) {
    mark_pending_frame(zoe_current_context);
    destroy_collector();
}

/* ---- Swaps ---- */

/* Only EGL_EXT_buffer_age keeps the pixels that lie inside the damage and are not redrawn. */
static bool can_expand_damage_region(const zoe_tracked_context *context) {
    auto query = FIND_FUNCTION(const char *(*)(void *, int), "eglQueryString");
    const char *extensions = query(context->surface.display, EGL_EXTENSIONS);
    if (extensions && strstr(extensions, "EGL_EXT_buffer_age")) {
        return true;
    }
    zoe_log("no overlay: the program limits its drawing with eglSetDamageRegionKHR");
    return false;
}

static bool should_expand_damage(bool limits_drawing) {
    zoe_tracked_context *context = zoe_current_context;
    if (!is_overlay_enabled || !context || !context->load) {
        return false;
    }
    context->preserves_pixels = true;
    if (limits_drawing && context->damage_region == ZOE_DAMAGE_UNKNOWN) {
        context->damage_region =
            can_expand_damage_region(context) ? ZOE_DAMAGE_EXPANDED : ZOE_DAMAGE_FIXED;
    }
    return !limits_drawing || context->damage_region == ZOE_DAMAGE_EXPANDED;
}

static thread_local zoe_window_id swapped_window;

static void before_swap(zoe_gl_surface surface) {
    swapped_window = (zoe_window_id){surface.is_egl ? ZOE_WINDOW_EGL : ZOE_WINDOW_GLX,
                                     surface.display, surface.handle};
    end_span();
    zoe_tracked_context *context = zoe_current_context;
    mark_pending_frame(context);
    if (is_overlay_enabled && context && context->load && !context->is_compiling_list &&
        context->surface.handle == surface.handle && context->damage_region != ZOE_DAMAGE_FIXED &&
        zoe_window_will_be_primary(swapped_window)) {
        /* Pixels that the program does not redraw hold the previous overlay, so this one is
         * opaque. */
        zoe_overlay_settings settings = overlay_settings;
        settings.opacity = context->preserves_pixels ? 1 : settings.opacity;
        ZOE_PRESERVE_LOADER_ERROR(); /* the driver loads code for a new context or shader */
        zoe_context_draw_overlay(context, &settings);
    }
}

static void after_swap(void) {
    collect_results();
    zoe_tracked_context *context = zoe_current_context;
    if (context && context->has_only_cleared && !context->has_swapped) {
        context->pending_window = swapped_window;
    } else {
        mark_frame(swapped_window);
    }
    if (context) {
        /* A program that draws only with unhooked commands is timed from swap to swap. */
        if (!context->has_work && context->has_swapped) {
            begin_zones(context);
        }
        context->has_work = false;
        context->has_swapped = true;
    }
}

__attribute__((visibility("default"))) const zoe_gl_tracker zoe_preload_tracker = {
    .before_bind = before_bind,
    .after_bind = zoe_contexts_bind,
    .before_destroy = before_destroy,
    .before_destroy_surface = before_destroy_surface,
    .before_exit = before_exit,
    .before_swap = before_swap,
    .after_swap = after_swap,
    .should_expand_damage = should_expand_damage,
    .before_work = before_work,
    .before_clear = before_clear,
    .before_flush = before_flush,
    .after_flush = after_flush,
    .set_compiling_list = set_compiling_list,
    .push_group = push_group,
    .pop_group = pop_group,
    .begin_gpu_zone = begin_gpu_zone,
    .begin_cpu_zone = begin_cpu_zone,
    .end_cpu_zone = end_cpu_zone,
    .before_query = before_query,
    .delete_queries = delete_queries,
    .was_disjoint = was_disjoint,
    .defer_to_program = defer_to_program,
};

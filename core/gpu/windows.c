#include "core/gpu/windows.h"

#include <stdio.h>

#include "core/frames/frame.h"
#include "core/os/thread.h"

/* A window that presents beside the primary one replaces it once it is this many presents ahead. A
 * hitch in the primary window must not move the overlay. */
static constexpr uint64_t MAX_SURPLUS = 60;

typedef struct window_state {
    zoe_window_id id; /* `system` is 0 in a free entry */
    uint32_t ordinal; /* from 1, in the order of first presents */
    uint64_t present_count;
    uint64_t last_present_index; /* among the presents of all windows */
    /* Its presents less those of the primary window, since that difference was last 0. */
    uint64_t surplus;
    uint64_t primary_presents_seen;
} window_state;

static struct {
    zoe_mutex lock;
    window_state windows[ZOE_MAX_WINDOWS];
    size_t used_count; /* the entries after these have never been used */
    const window_state *primary;
    uint32_t last_ordinal;
    uint64_t present_count;
    uint64_t primary_present_count;
} registry;

static void reset_lock_in_child(void) {
    registry.lock = (zoe_mutex){0};
}

static void lock_registry(void) {
    zoe_add_fork_callback(reset_lock_in_child);
    zoe_mutex_lock(&registry.lock);
}

/* An X11 drawable has the same handle on every connection to its server. */
static bool is_same_window(zoe_window_id a, zoe_window_id b) {
    return a.system == b.system && a.handle == b.handle &&
           (a.system == ZOE_WINDOW_GLX || a.display == b.display);
}

static window_state *find_window(zoe_window_id id) {
    for (size_t i = 0; i < registry.used_count; i++) {
        if (is_same_window(registry.windows[i].id, id)) {
            return &registry.windows[i];
        }
    }
    return nullptr;
}

static void free_entry(window_state *window) {
    registry.primary = registry.primary == window ? nullptr : registry.primary;
    *window = (window_state){0};
}

/* GLX does not report a window's end, so a full table evicts the least recently presented. */
static window_state *add_window(zoe_window_id id) {
    window_state *entry = registry.windows;
    for (size_t i = 1; i < ZOE_MAX_WINDOWS && entry->id.system; i++) {
        if (registry.windows[i].last_present_index < entry->last_present_index) {
            entry = &registry.windows[i];
        }
    }
    registry.used_count = ZOE_MAX(registry.used_count, (size_t)(entry - registry.windows) + 1);
    free_entry(entry);
    entry->id = id;
    entry->ordinal = ++registry.last_ordinal;
    return entry;
}

static uint64_t get_next_surplus(const window_state *window) {
    uint64_t primary_presents = registry.primary_present_count - window->primary_presents_seen;
    return window->surplus - ZOE_MIN(window->surplus, primary_presents) + 1;
}

static bool is_primary_after_present(const window_state *window) {
    if (!registry.primary || registry.primary == window) {
        return true;
    }
    /* A successor is a window since whose first present the primary one has not presented, such as
     * a game after its launcher. */
    uint64_t surplus = get_next_surplus(window);
    bool is_successor = surplus == window->present_count + 1;
    return surplus > (is_successor ? 1 : ZOE_MIN(registry.primary->present_count, MAX_SURPLUS));
}

bool zoe_window_will_be_primary(zoe_window_id id) {
    lock_registry();
    const window_state *window = find_window(id);
    bool is_primary = is_primary_after_present(window ? window : &(window_state){0});
    zoe_mutex_unlock(&registry.lock);
    return is_primary;
}

static zoe_frame_set define_window_set(uint32_t ordinal) {
    char name[32];
    snprintf(name, sizeof name, "window %u", ordinal);
    return zoe_intern_definition(ZOE_DEFINITION_FRAME_SET, zoe_slice_from_text(name, ZOE_STRLEN),
                                 ordinal, 0, 0);
}

void zoe_window_end_frame(zoe_window_id id) {
    lock_registry();
    window_state *window = find_window(id);
    window = window ? window : add_window(id);
    bool is_primary = is_primary_after_present(window);
    window->surplus = is_primary ? 0 : get_next_surplus(window);
    registry.primary = is_primary ? window : registry.primary;
    registry.primary_present_count += is_primary;
    window->primary_presents_seen = registry.primary_present_count;
    window->last_present_index = ++registry.present_count;
    uint64_t frame_number = window->present_count++;
    uint32_t ordinal = window->ordinal;
    zoe_mutex_unlock(&registry.lock);

    if (zoe_are_frames_marked_by_program()) {
        return;
    }
    /* The first window's frames are set 0, which needs a name only once there is a second. */
    if (ordinal > 1 && frame_number == 0) {
        define_window_set(1);
    }
    zoe_mark_present(ordinal > 1 ? define_window_set(ordinal) : ZOE_MAIN_FRAMES, frame_number,
                     is_primary);
}

void zoe_window_remove(const void *display, uint64_t handle) {
    lock_registry();
    for (size_t i = 0; i < registry.used_count; i++) {
        window_state *window = &registry.windows[i];
        if (window->id.display == display && (!handle || window->id.handle == handle)) {
            free_entry(window);
        }
    }
    zoe_mutex_unlock(&registry.lock);
}

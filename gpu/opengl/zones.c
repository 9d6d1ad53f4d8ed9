/* Begins and ends OpenGL zones. */
#include <string.h>

#include "core/base/bytes.h"
#include "core/os/clock.h"
#include "gpu/opengl/collector.h"

/* A program that marks no frames still has its results fetched this often. */
static constexpr int64_t MAX_BATCH_DURATION_NS = 50 * ZOE_NS_PER_MS;

static const void *get_thread_token(void) {
    static thread_local char marker;
    return &marker;
}

static void write_timestamp(zoe_gl *gl, GLuint query) {
    zoe_gl_timer_write_timestamp(&gl->timer, query);
    gl->last_query = query;
}

/* Ensures that a batch is open for this frame and thread. Returns the time in ns, or 0 if the zone
 * is not recorded. */
static int64_t prepare_batch(zoe_gl *gl, zoe_site site) {
    bool is_recording = zoe_is_recording();
    if (!is_recording && !gl->queue.count && !gl->submit.id) {
        return 0;
    }
    int64_t now_ns = zoe_os_get_time_ns();
    bool is_same_batch = is_recording && gl->submit.id && gl->submit.frame == zoe_gpu_frame() &&
                         gl->thread_token == get_thread_token() &&
                         now_ns - gl->submit.time_ns < MAX_BATCH_DURATION_NS &&
                         !atomic_load_explicit(&gl->is_stopped, memory_order_relaxed);
    /* Querying the current context costs a system call, so it is done only when a switch is
     * likely. */
    bool may_have_switched_context =
        !is_same_batch ||
        (!gl->depth && atomic_load_explicit(&zoe_gl_collector_count, memory_order_relaxed) > 1);
    if (may_have_switched_context && !zoe_gl_check_context(gl, site)) {
        zoe_gpu_lose(gl->track, nullptr, ZOE_GPU_LOST_DROPPED, 1);
        gl->thread_token = nullptr;
        return 0;
    }
    if (is_same_batch) {
        return now_ns;
    }
    zoe_gl_deliver_results(gl);
    gl->thread_token = get_thread_token();
    return is_recording && zoe_gpu_submit_begin(&gl->submit) ? gl->submit.time_ns : 0;
}

/* ZOE_GL_MAX_DEPTH is reached only if ends are missing. Discarding the outermost zone lets timing
 * continue. */
static void discard_outermost_zone(zoe_gl *gl) {
    zoe_gpu_mistake(gl->open_zones[gl->depth / 2].site,
                    "OpenGL zone depth exceeds 64; this zone or a descendant lacks ZOE_GL_END",
                    ZOE_STRLEN);
    zoe_gl_discard_open_zone(gl, &gl->open_zones[0]);
    memmove(gl->open_zones, gl->open_zones + 1, --gl->depth * sizeof *gl->open_zones);
}

static void find_detached_parent(const zoe_gl *gl, zoe_gl_zone *zone) {
    for (uint32_t i = 0; i < gl->depth; i++) {
        if (gl->open_zones[i].state == ZOE_GL_DETACHED) {
            zone->parent_site = gl->open_zones[i].site;
            zone->detached_depth++;
        }
    }
}

void zoe_gl_begin(zoe_gl *gl, zoe_site site) {
    if (!gl) {
        return;
    }
    int64_t now_ns = prepare_batch(gl, site);
    if (gl->depth == ZOE_GL_MAX_DEPTH) {
        discard_outermost_zone(gl);
    }
    zoe_gl_open_zone *open_zone = &gl->open_zones[gl->depth++];
    open_zone->state = ZOE_GL_UNTIMED;
    open_zone->site = site;
    if (!now_ns) {
        return;
    }
    /* Both queries are acquired now, so that zoe_gl_end cannot fail. */
    if ((gl->timer.idle_queries.count < 2 && !zoe_gl_timer_grow(&gl->timer)) ||
        !zoe_array_reserve(&gl->queue, gl->queue.count + 1)) {
        gl->dropped_count++;
        return;
    }
    open_zone->state = ZOE_GL_QUEUED;
    open_zone->number = zoe_gl_get_next_zone_number(gl);
    zoe_gl_zone *zone = &gl->queue.items[gl->queue.count++];
    zone->submit = gl->submit;
    zone->submit.time_ns = now_ns;
    zone->site = site;
    zone->depth = (uint8_t)gl->queued_depth++;
    zone->parent_site = 0;
    zone->detached_depth = 0;
    zone->was_detached = zone->has_lost_timestamp = false;
    if (ZOE_UNLIKELY(gl->has_detached_zones) && !zone->depth) {
        find_detached_parent(gl, zone);
    }
    zone->begin_query = zoe_gl_timer_acquire_query(&gl->timer);
    zone->end_query = open_zone->end_query = zoe_gl_timer_acquire_query(&gl->timer);
    zoe_gl_add_to_counter(&gl->timed_count, 1);
    write_timestamp(gl, zone->begin_query);
}

void zoe_gl_end(zoe_gl *gl) {
    if (!gl) {
        return;
    }
    if (!gl->depth) {
        zoe_gpu_mistake(gl->open_zones[0].site, "ZOE_GL_END was called with no OpenGL zone open",
                        ZOE_STRLEN);
        return;
    }
    zoe_gl_open_zone *open_zone = &gl->open_zones[--gl->depth];
    if (open_zone->state == ZOE_GL_QUEUED) {
        gl->queued_depth--;
        write_timestamp(gl, open_zone->end_query);
    } else if (open_zone->state == ZOE_GL_DETACHED) {
        if (zoe_array_push(&gl->queue, open_zone->detached)) {
            write_timestamp(gl, open_zone->end_query);
        } else {
            zoe_gl_discard_zone(gl, &open_zone->detached);
        }
    }
}

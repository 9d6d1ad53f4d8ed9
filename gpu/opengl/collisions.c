#include "gpu/opengl/collisions.h"

#include "gpu/opengl/collector.h"

bool zoe_gl_owns_query(const zoe_gl *gl, unsigned name) {
    return gl && zoe_map_get(&gl->timer.query_names, name);
}

static bool remove_idle_query(zoe_gl_timer *timer, GLuint name) {
    for (size_t i = 0; i < timer->idle_queries.count; i++) {
        if (timer->idle_queries.items[i] == name) {
            timer->idle_queries.items[i] = timer->idle_queries.items[--timer->idle_queries.count];
            return true;
        }
    }
    return false;
}

static bool replace_name(GLuint *query, GLuint name, GLuint replacement) {
    bool is_match = *query == name;
    *query = is_match ? replacement : *query;
    return is_match;
}

static void replace_in_zone(zoe_gl_zone *zone, GLuint name, GLuint replacement, bool is_issued) {
    if (zone->begin_query && (replace_name(&zone->begin_query, name, replacement) ||
                              replace_name(&zone->end_query, name, replacement))) {
        zone->has_lost_timestamp |= is_issued;
    }
}

static void replace_query(zoe_gl *gl, GLuint name, GLuint replacement) {
    bool is_issued = true;
    for (zoe_gl_open_zone *open_zone = gl->open_zones; open_zone < gl->open_zones + gl->depth;
         open_zone++) {
        if (open_zone->state != ZOE_GL_UNTIMED &&
            replace_name(&open_zone->end_query, name, replacement)) {
            is_issued = false;
        }
        if (open_zone->state == ZOE_GL_DETACHED) {
            replace_in_zone(&open_zone->detached, name, replacement, is_issued);
        }
    }
    for (size_t i = 0; i < gl->queue.count; i++) {
        replace_in_zone(&gl->queue.items[i], name, replacement, is_issued);
    }
    /* A batch polls its last query, and any later query is a valid substitute. */
    zoe_gl_timer_write_timestamp(&gl->timer, replacement);
    for (size_t i = 0; i < gl->batches.count; i++) {
        replace_name(&gl->batches.items[i].last_query, name, replacement);
    }
    replace_name(&gl->last_query, name, replacement);
    replace_name(&gl->last_issued, name, replacement);
}

void zoe_gl_release_query(zoe_gl *gl, unsigned name) {
    if (!zoe_gl_owns_query(gl, name)) {
        return;
    }
    zoe_gl_timer *timer = &gl->timer;
    zoe_gl_deliver_results(gl);
    zoe_map_remove(&timer->query_names, name);
    if (!remove_idle_query(timer, name)) {
        if (!timer->idle_queries.count) {
            zoe_gl_timer_grow(timer);
        }
        if (!timer->idle_queries.count) {
            zoe_map_put(&timer->query_names, name, 1);
            return;
        }
        replace_query(gl, name, zoe_gl_timer_acquire_query(timer));
    }
    timer->delete_queries(1, &name);
}

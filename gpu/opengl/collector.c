/* Creates and destroys collectors, and delivers finished zones. */
#include "gpu/opengl/collector.h"

#include <stdio.h>

#include "core/base/allocator.h"
#include "core/gpu/spans.h"
#include "core/os/clock.h"

/* A zone that stays open for longer is detached, so that its children can be delivered. */
static constexpr uint32_t DETACH_AFTER_FRAMES = 2;
static constexpr int64_t DETACH_AFTER_NS = ZOE_NS_PER_S;
static constexpr int64_t DESTROY_TIMEOUT_NS = ZOE_NS_PER_S;
static constexpr int64_t DESTROY_POLL_INTERVAL_NS = ZOE_NS_PER_MS / 4;
static constexpr uint32_t MAX_COLLECTORS = 1024;
/* Spans are written in groups of about this many, which fit in the CPU cache. */
static constexpr uint32_t SPANS_PER_WRITE = 256;

_Atomic uint32_t zoe_gl_collector_count;
/* Ordinals are reused, so a program that keeps replacing its context keeps one track. */
static _Atomic bool is_ordinal_in_use[MAX_COLLECTORS];

static bool is_context_current(const zoe_gl *gl) {
    return gl->get_current_context ? gl->get_current_context() == gl->context
                                   : gl->timer.table.GetString(GL_VERSION) != nullptr;
}

bool zoe_gl_check_context(const zoe_gl *gl, zoe_site site) {
    if (is_context_current(gl)) {
        return true;
    }
    zoe_gpu_mistake(site,
                    "the OpenGL context of this collector is not current on this thread; make it "
                    "current, or use the collector of the one that is",
                    ZOE_STRLEN);
    return false;
}

static void release_zone_queries(zoe_gl *gl, const zoe_gl_zone *zone) {
    zoe_gl_timer_release_query(&gl->timer, zone->begin_query);
    zoe_gl_timer_release_query(&gl->timer, zone->end_query);
}

void zoe_gl_discard_zone(zoe_gl *gl, const zoe_gl_zone *zone) {
    release_zone_queries(gl, zone);
    zoe_gpu_lose(gl->track, &zone->submit, ZOE_GPU_LOST_UNFINISHED, 1);
    zoe_gl_add_to_counter(&gl->accounted_count, zone->submit.id != 0);
}

/* Removes `open_zone` from the queue. Its ancestors must already be detached. */
static void detach_zone(zoe_gl *gl, zoe_gl_open_zone *open_zone) {
    size_t index = open_zone->number - gl->delivered_count;
    ZOE_ASSERT(open_zone->state == ZOE_GL_QUEUED && index < gl->queue.count);
    open_zone->state = ZOE_GL_DETACHED;
    open_zone->detached = gl->queue.items[index];
    open_zone->detached.was_detached = gl->has_detached_zones = true;
    gl->queue.items[index].begin_query = 0;
    while (++index < gl->queue.count) {
        zoe_gl_zone *inner = &gl->queue.items[index];
        if (--inner->depth == 0) {
            inner->parent_site = open_zone->site;
            inner->detached_depth =
                (uint8_t)ZOE_MIN(open_zone->detached.detached_depth + 1, ZOE_GL_MAX_DEPTH - 1);
        }
    }
    gl->queued_depth--;
    /* Its children are now deliverable, which only a new batch can record. */
    gl->last_query = gl->last_query ? gl->last_query : gl->last_issued;
}

void zoe_gl_discard_open_zone(zoe_gl *gl, zoe_gl_open_zone *open_zone) {
    if (open_zone->state == ZOE_GL_QUEUED) {
        detach_zone(gl, open_zone);
    }
    if (open_zone->state == ZOE_GL_DETACHED) {
        zoe_gl_discard_zone(gl, &open_zone->detached);
    }
}

/* Returns the number of the outermost open zone that stays queued, or else the next zone number. */
static uint64_t detach_old_zones(zoe_gl *gl) {
    for (uint32_t i = 0; i < gl->depth; i++) {
        zoe_gl_open_zone *open_zone = &gl->open_zones[i];
        if (open_zone->state != ZOE_GL_QUEUED) {
            continue;
        }
        const zoe_gpu_submit *submit =
            &gl->queue.items[open_zone->number - gl->delivered_count].submit;
        if (zoe_gpu_frame() < submit->frame + DETACH_AFTER_FRAMES &&
            zoe_os_get_time_ns() - submit->time_ns < DETACH_AFTER_NS) {
            return open_zone->number;
        }
        detach_zone(gl, open_zone);
    }
    return zoe_gl_get_next_zone_number(gl);
}

static void close_batch(zoe_gl *gl) {
    zoe_gl_batch batch = {gl->submit, zoe_gl_get_next_zone_number(gl), detach_old_zones(gl)};
    batch.last_query = gl->last_query;
    zoe_gpu_lose(gl->track, &gl->submit, ZOE_GPU_LOST_DROPPED, gl->dropped_count);
    if (gl->last_query && zoe_array_push(&gl->batches, batch)) {
        gl->last_issued = gl->last_query;
        gl->last_query = 0;
    } else {
        zoe_gpu_submit_end(&gl->submit);
    }
    gl->submit.id = 0;
    gl->dropped_count = 0;
}

/* Runs on the thread that stops the profiler. It makes no GL call: the context may be current on
 * another thread, and at exit the driver may be unloaded. */
static void count_unfinished_zones(void *collector) {
    zoe_gl *gl = collector;
    if (!atomic_exchange(&gl->is_stopped, true)) {
        uint64_t accounted_count = gl->accounted_count;
        zoe_gpu_lose(gl->track, nullptr, ZOE_GPU_LOST_UNFINISHED,
                     gl->timed_count - accounted_count);
    }
}

/* Zones that count_unfinished_zones has counted must not appear in the next recording. */
static void disown_stopped_zones(zoe_gl *gl) {
    if (!gl->is_stopped) {
        return;
    }
    for (size_t i = 0; i < gl->queue.count; i++) {
        gl->queue.items[i].submit.id = 0;
    }
    for (size_t i = 0; i < gl->batches.count; i++) {
        gl->batches.items[i].submit.id = 0;
    }
    for (uint32_t i = 0; i < gl->depth; i++) {
        gl->open_zones[i].detached.submit.id = 0;
    }
    gl->submit.id = 0;
    gl->accounted_count = gl->timed_count;
    gl->is_stopped = false;
}

static void poll_disjoint_flag(zoe_gl *gl) {
    if (zoe_gl_timer_consume_disjoint(&gl->timer)) {
        gl->disjoint_end_number = zoe_gl_get_next_zone_number(gl);
        gl->is_disjoint_unreported = true;
        zoe_gpu_clock_break(gl->clock);
    }
}

/* The number of the first zone that is not known to have finished on the GPU. */
static uint64_t poll_batches(zoe_gl *gl) {
    uint64_t ready_end_number = gl->delivered_count;
    for (size_t i = 0; i < gl->batches.count; i++) {
        zoe_gl_batch *batch = &gl->batches.items[i];
        if (batch->last_query && !zoe_gl_timer_is_available(&gl->timer, batch->last_query)) {
            break;
        }
        batch->last_query = 0;
        ready_end_number = ZOE_MAX(ready_end_number, batch->complete_end_number);
    }
    return ready_end_number;
}

static void read_spans(zoe_gl *gl, size_t zone_count) {
    gl->spans.count = 0;
    uint64_t accounted_count = 0;
    for (const zoe_gl_zone *zone = gl->queue.items; zone_count--; zone++) {
        if (!zone->begin_query) {
            continue;
        }
        zoe_gpu_span *span = &gl->spans.items[gl->spans.count++];
        *span = (zoe_gpu_span){.submit = &zone->submit, .site = zone->site, .depth = zone->depth};
        if (!zone->has_lost_timestamp) {
            gl->timer.get_result(zone->begin_query, GL_QUERY_RESULT, &span->begin);
            gl->timer.get_result(zone->end_query, GL_QUERY_RESULT, &span->end);
        }
        release_zone_queries(gl, zone);
        accounted_count += zone->submit.id != 0;
    }
    zoe_gl_add_to_counter(&gl->accounted_count, accounted_count);
}

static void mark_disjoint_spans(zoe_gl *gl) {
    zoe_gpu_span *span = gl->spans.items;
    const zoe_gpu_span *end = span + gl->spans.count;
    for (size_t i = 0; gl->delivered_count + i < gl->disjoint_end_number && span < end; i++) {
        if (gl->queue.items[i].begin_query) {
            span++->flags = ZOE_GPU_SPAN_DISJOINT;
        }
    }
}

/* Whether the root zone `zone` can be written with the `count` spans that begin at `first`. */
static bool can_join_spans(const zoe_gl_zone *first, const zoe_gl_zone *zone, size_t count) {
    return count < SPANS_PER_WRITE && zone->begin_query && !zone->was_detached &&
           zone->detached_depth == first->detached_depth && zone->parent_site == first->parent_site;
}

static void emit_spans(zoe_gl *gl, size_t zone_count, int64_t completed_ns) {
    const zoe_gpu_span *spans = gl->spans.items;
    const zoe_gl_zone *end = gl->queue.items + zone_count;
    for (const zoe_gl_zone *first = gl->queue.items, *next; first < end; first = next) {
        int64_t *children_ns = &gl->children_ns[first->detached_depth];
        next = first + (gl->has_detached_zones ? 1 : ZOE_MIN(end - first, SPANS_PER_WRITE));
        if (!first->begin_query) {
            *children_ns = 0;
            continue;
        }
        while (next < end && (next->depth || can_join_spans(first, next, (size_t)(next - first)))) {
            next++;
        }
        zoe_gpu_nesting outer = {first->detached_depth, first->parent_site,
                                 first->was_detached ? *children_ns : 0};
        int64_t total_ns = zoe_gpu_write_nested_spans(gl->track, gl->clock, spans,
                                                      (size_t)(next - first), completed_ns, outer);
        if (first->detached_depth) {
            children_ns[-1] += total_ns;
        }
        spans += next - first;
    }
}

static void end_batches(zoe_gl *gl, uint64_t end_number) {
    size_t ended_count = 0;
    while (ended_count < gl->batches.count &&
           gl->batches.items[ended_count].end_number <= end_number &&
           (!gl->batches.items[ended_count].last_query || end_number == UINT64_MAX)) {
        zoe_gpu_submit_end(&gl->batches.items[ended_count++].submit);
    }
    zoe_array_remove(&gl->batches, 0, ended_count);
}

void zoe_gl_deliver_results(zoe_gl *gl) {
    disown_stopped_zones(gl);
    close_batch(gl);
    if (!gl->batches.count) {
        return;
    }
    GLuint query_buffer = zoe_gl_timer_begin_reading(&gl->timer);
    size_t ready_count = poll_batches(gl) - gl->delivered_count;
    int64_t completed_ns = zoe_os_get_time_ns();
    ready_count = zoe_array_reserve(&gl->spans, ready_count) ? ready_count : 0;
    read_spans(gl, ready_count);
    zoe_gl_timer_end_reading(&gl->timer, query_buffer);
    if (ready_count) {
        /* The disjoint flag applies to the results that were read before it. */
        poll_disjoint_flag(gl);
        mark_disjoint_spans(gl);
        zoe_gl_timer_calibrate(&gl->timer, gl->clock);
        emit_spans(gl, ready_count, completed_ns);
        zoe_array_remove(&gl->queue, 0, ready_count);
        gl->delivered_count += ready_count;
    }
    end_batches(gl, gl->delivered_count);
}

void zoe_gl_collect(zoe_gl *gl) {
    if (gl && (gl->queue.count || gl->submit.id) && zoe_gl_check_context(gl, 0)) {
        zoe_gl_deliver_results(gl);
    }
}

bool zoe_gl_was_disjoint(zoe_gl *gl) {
    if (!gl || !zoe_gl_check_context(gl, 0)) {
        return false;
    }
    poll_disjoint_flag(gl);
    bool was_disjoint = gl->is_disjoint_unreported;
    gl->is_disjoint_unreported = false;
    return was_disjoint;
}

static zoe_gl *fail_creation(zoe_gl *gl, const char *reason) {
    char text[200];
    snprintf(text, sizeof text, "GPU timing is unavailable for OpenGL: %s", reason);
    zoe_gpu_mistake(0, text, ZOE_STRLEN);
    zoe_deallocate(gl);
    return nullptr;
}

static zoe_gpu_track create_track(const zoe_gl *gl, const char *name) {
    char default_name[32];
    snprintf(default_name, sizeof default_name, "context %u", gl->ordinal + 1);
    return zoe_gpu_track_create(&(zoe_gpu_track_desc){
        .name = name ? name : default_name,
        .name_length = ZOE_STRLEN,
        .api = gl->timer.table.ES_VERSION_2_0 ? "OpenGL ES" : "OpenGL",
        .api_length = ZOE_STRLEN,
        .device = (const char *)gl->timer.table.GetString(GL_RENDERER),
        .device_length = ZOE_STRLEN,
        .ordinal = gl->ordinal,
    });
}

zoe_gl *zoe_gl_create(const zoe_gl_desc *desc) {
    zoe_gl *gl = zoe_allocate_zeroed(1, sizeof *gl);
    if (!gl) {
        return fail_creation(gl, "out of memory");
    }
    const char *error =
        zoe_gl_timer_init(&gl->timer, desc ? desc->load : nullptr, desc ? desc->max_queries : 0);
    if (error || !desc) {
        return fail_creation(gl, error);
    }
    while (atomic_exchange(&is_ordinal_in_use[gl->ordinal], true)) {
        if (++gl->ordinal == MAX_COLLECTORS) {
            return fail_creation(gl,
                                 "the limit of 1,024 collectors is reached; call zoe_gl_destroy");
        }
    }
    zoe_gl_collector_count++;
    gl->get_current_context =
        desc->current_context ? desc->current_context : zoe_gl_find_context_getter();
    gl->context = gl->get_current_context ? gl->get_current_context() : nullptr;
    gl->track = create_track(gl, desc->name);
    gl->clock = zoe_gpu_clock_create(1, gl->timer.counter_bits);
    poll_disjoint_flag(gl);
    zoe_gl_timer_calibrate(&gl->timer, gl->clock);
    zoe_gpu_flush_add(count_unfinished_zones, gl);
    zoe_gl_notify_preload();
    return gl;
}

static void abandon_open_zones(zoe_gl *gl) {
    for (uint32_t i = 0; i < gl->depth; i++) {
        zoe_gl_open_zone *open_zone = &gl->open_zones[i];
        zoe_gpu_mistake(open_zone->site, "this OpenGL zone lacks its ZOE_GL_END", ZOE_STRLEN);
        zoe_gl_discard_open_zone(gl, open_zone);
    }
    gl->depth = 0;
}

static void wait_for_last_spans(zoe_gl *gl) {
    zoe_gl_deliver_results(gl);
    if (gl->queue.count) {
        gl->timer.table.Flush();
    }
    for (int64_t waited_ns = 0; gl->queue.count && waited_ns < DESTROY_TIMEOUT_NS;
         waited_ns += DESTROY_POLL_INTERVAL_NS) {
        zoe_os_sleep(DESTROY_POLL_INTERVAL_NS);
        zoe_gl_deliver_results(gl);
    }
}

void zoe_gl_destroy(zoe_gl *gl) {
    if (!gl) {
        return;
    }
    zoe_gpu_flush_remove(count_unfinished_zones, gl);
    disown_stopped_zones(gl);
    abandon_open_zones(gl);
    bool is_current = is_context_current(gl);
    if (is_current) {
        wait_for_last_spans(gl);
    }
    close_batch(gl);
    for (size_t i = 0; i < gl->queue.count; i++) {
        if (gl->queue.items[i].begin_query) {
            zoe_gl_discard_zone(gl, &gl->queue.items[i]);
        }
    }
    end_batches(gl, UINT64_MAX);
    if (is_current) {
        zoe_gl_timer_delete_queries(&gl->timer);
    }
    zoe_gpu_clock_destroy(gl->clock);
    is_ordinal_in_use[gl->ordinal] = false;
    zoe_gl_collector_count--;
    zoe_gl_timer_free(&gl->timer);
    zoe_array_free(&gl->queue);
    zoe_array_free(&gl->batches);
    zoe_array_free(&gl->spans);
    zoe_deallocate(gl);
}

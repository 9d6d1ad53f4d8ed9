/* Encodes a thread's events against its stack of open zones. */
#include <zoe/zoe.h>

#include "core/encoder/encoder_state.h"
#include "core/format/job_records.h"

/* A site with open zones from this many different frames lacks an end. Fewer may be recursion. */
static constexpr uint32_t MIN_LEAK_FRAME_COUNT = 5;

static void put_diagnostic(zoe_encoder *encoder, zoe_diagnostic kind, uint32_t site,
                           uint64_t count) {
    uint64_t fields[ZOE_DIAGNOSTIC_FIELDS] = {
        [ZOE_DIAGNOSTIC_KIND] = kind, [ZOE_DIAGNOSTIC_SITE] = site, [ZOE_DIAGNOSTIC_COUNT] = count};
    zoe_encoder_put_record(encoder, ZOE_RECORD_DIAGNOSTIC, fields, ZOE_DIAGNOSTIC_FIELDS,
                           (zoe_slice){0});
}

void zoe_encoder_update_wait_level(const zoe_encoder *encoder,
                                   zoe_encoder_thread_state *thread_state) {
    thread_state->wait_level = 0;
    for (size_t level = 1; level < thread_state->stack.count && !thread_state->wait_level;
         level++) {
        thread_state->wait_level =
            encoder->wait_kinds[thread_state->stack.items[level].zone.site] ? level : 0;
    }
}

/* Adds the thread's current wait, up to the end of the run, to `pacing_ns` or `gpu_wait_ns`. */
static void add_wait(const zoe_encoder *encoder, const zoe_encoder_thread_state *thread_state,
                     int64_t *pacing_ns, int64_t *gpu_wait_ns) {
    if (thread_state->wait_level) {
        const zoe_open_zone *zone = &thread_state->stack.items[thread_state->wait_level].zone;
        int64_t *total =
            encoder->wait_kinds[zone->site] == ZOE_WAIT_PACING ? pacing_ns : gpu_wait_ns;
        *total += encoder->run.end_ns - zone->start_ns;
    }
}

/* Drops the outer half of a full stack. The ends of those zones will be skipped. */
static void drop_outer_zones(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state) {
    put_diagnostic(encoder, ZOE_DIAGNOSTIC_TOO_DEEP,
                   zoe_encoder_get_top_level(thread_state)->zone.site, ZOE_MAX_DEPTH / 2);
    zoe_encoder_close_run(encoder);
    for (size_t level = 1; level <= ZOE_MAX_DEPTH / 2; level++) {
        thread_state->stack.items[0].zone.unrecorded +=
            1 + thread_state->stack.items[level].zone.unrecorded;
    }
    zoe_array_remove(&thread_state->stack, 1, ZOE_MAX_DEPTH / 2);
    zoe_encoder_update_wait_level(encoder, thread_state);
}

/* Returns true if the end belongs to a recorded zone, and otherwise consumes it. */
static bool prepare_end(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state,
                        uint32_t tag) {
    zoe_open_zone *top = &zoe_encoder_get_top_level(thread_state)->zone;
    if (top->unrecorded) {
        top->unrecorded--;
        encoder->directory.lost += thread_state->lost_begins && tag == ZOE_TAG_END;
        thread_state->lost_begins -= thread_state->lost_begins > 0;
        return false;
    }
    if (thread_state->stack.count == 1) {
        put_diagnostic(encoder, ZOE_DIAGNOSTIC_EXTRA_END, thread_state->last_ended_site, 1);
        return false;
    }
    if (thread_state->wait_level == thread_state->stack.count - 1) {
        add_wait(encoder, thread_state, &thread_state->pacing_ns, &thread_state->gpu_wait_ns);
        thread_state->wait_level = 0;
    }
    if (thread_state->resumed.count || thread_state->is_suspending) {
        zoe_encoder_end_slice(encoder, thread_state);
    }
    return true;
}

void zoe_encoder_add_zone_event(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                                uint32_t tag) {
    zoe_encoder_thread_state *thread_state = (zoe_encoder_thread_state *)thread;
    tag &= ZOE_TAG_MASK;
    if (!zoe_encoder_advance(encoder, thread_state, ticks)) {
        zoe_encoder_add_unrecorded_zones(encoder, thread, tag & ZOE_TAG_END, tag > ZOE_TAG_END,
                                         true);
        return;
    }
    if (tag & ZOE_TAG_END && !prepare_end(encoder, thread_state, tag)) {
        tag &= ~ZOE_TAG_END;
    }
    if (!tag) {
        return;
    }
    if (!(tag & ZOE_TAG_END)) {
        if (thread_state->stack.count > ZOE_MAX_DEPTH) {
            drop_outer_zones(encoder, thread_state);
        }
        if (!zoe_array_reserve(&thread_state->stack, thread_state->stack.count + 1) ||
            !zoe_encoder_advance(encoder, thread_state, ticks)) {
            zoe_encoder_get_top_level(thread_state)->zone.unrecorded++;
            thread_state->lost_begins++;
            encoder->directory.lost++;
            return;
        }
    }
    uint64_t word = (encoder->run_start_ticks + encoder->latest_ticks) << ZOE_TAG_BITS | tag;
    uint32_t site = tag >> 1;
    uint8_t wait = encoder->wait_kinds[site];
    /* The batch stops at the begin of a wait, so the site's wait kind is cleared for this call. */
    encoder->wait_kinds[site] = 0;
    zoe_encoder_add_zone_batch(encoder, &word, 1, encoder->latest_ticks);
    encoder->wait_kinds[site] = wait;
    if (site && wait && !thread_state->wait_level) {
        thread_state->wait_level = thread_state->stack.count - 1;
    }
}

/* At a frame mark, detects a site that is begun in every frame and never ended, and removes its
 * older instances from the stack so that later zones are not nested in them. */
static void drop_leaked_zones(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state) {
    zoe_level_state *stack = thread_state->stack.items;
    size_t first_new = thread_state->stack.count;
    thread_state->frame_marks++;
    for (; first_new > 1 && !stack[first_new - 1].frame; first_new--) {
        stack[first_new - 1].frame = thread_state->frame_marks;
    }
    if (first_new == thread_state->stack.count) {
        return;
    }
    uint32_t site = stack[first_new].zone.site;
    uint32_t frame_count = 1, last_frame = 0, instance_count = 0;
    for (size_t level = 1; level < first_new; level++) {
        if (stack[level].zone.site == site) {
            frame_count += stack[level].frame != last_frame;
            last_frame = stack[level].frame;
            instance_count++;
        }
    }
    if (frame_count < MIN_LEAK_FRAME_COUNT) {
        return;
    }
    put_diagnostic(encoder, ZOE_DIAGNOSTIC_NEVER_ENDED, site, instance_count);
    zoe_encoder_close_run(encoder);
    size_t retained_count = 1;
    for (size_t level = 1; level < thread_state->stack.count; level++) {
        if (level >= first_new || stack[level].zone.site != site) {
            stack[retained_count++] = stack[level];
        }
    }
    thread_state->stack.count = retained_count;
    zoe_encoder_update_wait_level(encoder, thread_state);
}

static void put_mark(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state, uint32_t type,
                     const uint64_t *fields, size_t field_count) {
    int64_t pacing_ns = thread_state->pacing_ns, gpu_wait_ns = thread_state->gpu_wait_ns;
    add_wait(encoder, thread_state, &pacing_ns, &gpu_wait_ns);
    uint64_t mark[ZOE_MARK_FIELDS] = {0};
    for (size_t i = 0; i < ZOE_MIN(field_count, ZOE_MARK_FIELDS); i++) {
        mark[i] = fields[i];
    }
    mark[ZOE_MARK_PACING_NS] = (uint64_t)pacing_ns;
    mark[ZOE_MARK_GPU_WAIT_NS] = (uint64_t)gpu_wait_ns;
    zoe_encoder_put_record(encoder, type, mark, ZOE_MARK_FIELDS, (zoe_slice){0});
    if (type == ZOE_RECORD_FRAME_MARK && mark[ZOE_MARK_SET] == ZOE_MAIN_FRAMES) {
        drop_leaked_zones(encoder, thread_state);
    }
}

void zoe_encoder_add_record(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                            uint32_t type, const uint64_t *fields, size_t field_count,
                            zoe_slice text) {
    zoe_encoder_thread_state *thread_state = (zoe_encoder_thread_state *)thread;
    if (type == ZOE_RECORD_SLICE) {
        zoe_encoder_reserve_events(encoder, 2); /* it must share a run with its zone's end */
    }
    if (!zoe_encoder_advance(encoder, thread_state, ticks)) {
        return;
    }
    if (type == ZOE_RECORD_FRAME_MARK || type == ZOE_RECORD_FRAME_BEGIN ||
        type == ZOE_RECORD_FRAME_END) {
        put_mark(encoder, thread_state, type, fields, field_count);
    } else {
        zoe_encoder_put_record(encoder, type % ZOE_RECORD_TYPES, fields, field_count, text);
    }
}

void zoe_encoder_add_untimed_record(zoe_encoder *encoder, zoe_encoder_thread *thread, uint32_t type,
                                    const uint64_t *fields, size_t field_count, zoe_slice text) {
    if (zoe_encoder_advance_untimed(encoder, (zoe_encoder_thread_state *)thread)) {
        zoe_encoder_put_record(encoder, type, fields, field_count, text);
    } else {
        zoe_encoder_add_lost_events(encoder, 1);
    }
}

void zoe_encoder_add_unrecorded_zones(zoe_encoder *encoder, zoe_encoder_thread *thread,
                                      uint32_t ended, uint32_t begun, bool were_lost) {
    zoe_encoder_thread_state *thread_state = (zoe_encoder_thread_state *)thread;
    zoe_encoder_close_run(encoder);
    for (;; ended--, thread_state->stack.count--) {
        zoe_open_zone *top = &zoe_encoder_get_top_level(thread_state)->zone;
        uint32_t unrecorded = ZOE_MIN(ended, top->unrecorded);
        top->unrecorded -= unrecorded;
        ended -= unrecorded;
        thread_state->lost_begins -= ZOE_MIN(thread_state->lost_begins, unrecorded);
        if (!ended || thread_state->stack.count == 1) {
            top->unrecorded += begun;
            thread_state->lost_begins += were_lost ? begun : 0;
            break;
        }
    }
    zoe_encoder_update_wait_level(encoder, thread_state);
}

void zoe_encoder_end_thread(zoe_encoder *encoder, zoe_encoder_thread *thread) {
    zoe_encoder_thread_state *thread_state = (zoe_encoder_thread_state *)thread;
    for (size_t level = 1;
         level < thread_state->stack.count && zoe_encoder_advance_untimed(encoder, thread_state);
         level++) {
        put_diagnostic(encoder, ZOE_DIAGNOSTIC_NEVER_ENDED,
                       thread_state->stack.items[level].zone.site, 1);
    }
    if (zoe_encoder_advance_untimed(encoder, thread_state)) {
        thread_state->has_ended = true;
        zoe_encoder_close_run(encoder);
    }
    zoe_encoder_remove_thread(encoder, thread_state);
}

void zoe_encoder_ensure_run(zoe_encoder *encoder, zoe_encoder_thread *thread) {
    zoe_encoder_advance_untimed(encoder, (zoe_encoder_thread_state *)thread);
}

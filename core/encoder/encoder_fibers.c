/* Splits the zones of fibers into slices. */
#include <string.h>
#include <zoe/zoe.h>

#include "core/encoder/encoder_state.h"
#include "core/format/job_records.h"

/* Removes the entries of `resumed` at `level` and deeper. */
static void remove_resumed_zones(zoe_encoder_thread_state *thread_state, size_t level) {
    while (thread_state->resumed.count &&
           thread_state->resumed.items[thread_state->resumed.count - 1].level >= level) {
        thread_state->resumed.count--;
    }
}

static uint64_t convert_ticks_to_ns(const zoe_encoder *encoder, uint64_t ticks) {
    return (uint64_t)zoe_timebase_convert_ticks(&(zoe_timebase){0, 0, encoder->timebase.tick_scale},
                                                ticks);
}

/* A resumed zone may have been dropped from the stack, and another begun at the same level. */
static bool is_still_open(const zoe_encoder_thread_state *thread_state,
                          const zoe_resumed_zone *zone) {
    return zone->level < thread_state->stack.count &&
           zone->start_ns == thread_state->stack.items[zone->level].zone.start_ns;
}

void zoe_encoder_save_resumed_zones(zoe_encoder *encoder,
                                    const zoe_encoder_thread_state *thread_state) {
    zoe_directory *directory = &encoder->directory;
    for (size_t i = 0; i < thread_state->resumed.count; i++) {
        const zoe_resumed_zone *zone = &thread_state->resumed.items[i];
        if (is_still_open(thread_state, zone)) {
            (void)zoe_array_push(&directory->resumptions,
                                 (zoe_resumption){(uint32_t)directory->runs.count,
                                                  (uint32_t)zone->level - 1, zone->earlier_ticks,
                                                  zone->waited_ticks});
        }
    }
}

void zoe_encoder_restore_resumed_zones(zoe_encoder_thread_state *thread_state,
                                       const zoe_directory *directory, size_t run) {
    const zoe_resumption *resumptions = directory->resumptions.items;
    size_t index = 0;
    ZOE_BISECT(index, directory->resumptions.count, resumptions[index].run < run);
    thread_state->resumed.count = 0;
    for (; index < directory->resumptions.count && resumptions[index].run == run; index++) {
        size_t level = (size_t)resumptions[index].depth + 1;
        (void)zoe_array_push(
            &thread_state->resumed,
            (zoe_resumed_zone){level, thread_state->stack.items[level].zone.start_ns,
                               resumptions[index].earlier_ticks, resumptions[index].waited_ticks});
    }
}

void zoe_encoder_end_slice(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state) {
    size_t level = thread_state->stack.count - 1;
    remove_resumed_zones(thread_state, level + 1);
    const zoe_resumed_zone *zone =
        thread_state->resumed.count ? &thread_state->resumed.items[thread_state->resumed.count - 1]
                                    : nullptr;
    bool is_resumed = zone && zone->level == level && is_still_open(thread_state, zone);
    uint64_t fields[ZOE_SLICE_FIELDS] = {is_resumed ? ZOE_SLICE_RESUMED : 0};
    if (thread_state->is_suspending) {
        fields[ZOE_SLICE_FLAGS] |= ZOE_SLICE_SUSPENDED;
        zoe_encoder_put_record(encoder, ZOE_RECORD_SLICE, fields, 1, (zoe_slice){0});
    } else if (is_resumed) {
        fields[ZOE_SLICE_EARLIER_NS] = convert_ticks_to_ns(encoder, zone->earlier_ticks);
        fields[ZOE_SLICE_WAITED_NS] = convert_ticks_to_ns(encoder, zone->waited_ticks);
        zoe_encoder_put_record(encoder, ZOE_RECORD_SLICE, fields, ZOE_SLICE_FIELDS, (zoe_slice){0});
    }
    remove_resumed_zones(thread_state, level);
}

static void suspend_zones(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state,
                          uint64_t ticks, uint32_t count) {
    thread_state->is_suspending = true;
    for (;; count--) {
        uint32_t *unrecorded = &zoe_encoder_get_top_level(thread_state)->zone.unrecorded;
        uint32_t unrecorded_count = ZOE_MIN(count, *unrecorded);
        *unrecorded -= unrecorded_count;
        count -= unrecorded_count;
        if (!count || thread_state->stack.count == 1) {
            break;
        }
        zoe_encoder_add_zone_event(encoder, &thread_state->public_state, ticks, ZOE_TAG_END);
    }
    thread_state->is_suspending = false;
}

static void resume_zone(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state,
                        uint64_t ticks, const uint64_t *fields, zoe_fiber_zone zone) {
    uint32_t site = zoe_get_fiber_zone_site(zone);
    if (!site) {
        zoe_encoder_get_top_level(thread_state)->zone.unrecorded++;
        return;
    }
    size_t level = thread_state->stack.count;
    zoe_encoder_add_zone_event(encoder, &thread_state->public_state, ticks, site << 1);
    remove_resumed_zones(thread_state, level);
    if (thread_state->stack.count == level + 1) {
        uint64_t earlier_ticks = (fields[ZOE_SWITCH_RAN_TICKS] - (zone.word >> ZOE_TAG_BITS)) &
                                 UINT64_MAX >> ZOE_TAG_BITS;
        zoe_resumed_zone resumed = {level, zoe_encoder_get_top_level(thread_state)->zone.start_ns,
                                    earlier_ticks,
                                    fields[ZOE_SWITCH_WAITED_TICKS] - zone.waited_ticks};
        encoder->directory.lost += !zoe_array_push(&thread_state->resumed, resumed);
    }
}

void zoe_encoder_add_fiber_switch(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                                  const uint64_t fields[ZOE_SWITCH_FIELDS],
                                  zoe_slice resumed_zones) {
    zoe_encoder_thread_state *thread_state = (zoe_encoder_thread_state *)thread;
    uint32_t suspended_count = (uint32_t)fields[ZOE_SWITCH_SUSPENDED_COUNT];
    size_t resumed_count = resumed_zones.size / sizeof(zoe_fiber_zone);
    /* Crash recovery resumes at the start of a queue record, so one chunk must hold all of its
     * events. */
    zoe_encoder_reserve_events(encoder, 2 * ZOE_MIN(suspended_count, thread_state->stack.count) +
                                            resumed_count + 1);
    suspend_zones(encoder, thread_state, ticks, suspended_count);
    uint64_t record[ZOE_FIBER_FIELDS] = {[ZOE_FIBER_ID] = (uint32_t)fields[ZOE_SWITCH_FIBER],
                                         [ZOE_FIBER_NAME] = fields[ZOE_SWITCH_FIBER] >> 32};
    zoe_encoder_add_record(encoder, thread, ticks, ZOE_RECORD_FIBER_SWITCH, record,
                           ZOE_FIBER_FIELDS, (zoe_slice){0});
    for (size_t i = 0; i < resumed_count; i++) {
        zoe_fiber_zone zone;
        memcpy(&zone, resumed_zones.data + i * sizeof zone, sizeof zone);
        resume_zone(encoder, thread_state, ticks, fields, zone);
    }
}

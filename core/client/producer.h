/* The steps of writing an event to the calling thread's block. */
#ifndef ZOE_CLIENT_PRODUCER_H
#define ZOE_CLIENT_PRODUCER_H

#include <string.h>

#include "core/client/client.h"
#include "core/os/clock.h"

#define ZOE_CACHE_LINE_WORDS 8u /* words in a cache line */

/* A zone's begin or end if `tag` is nonzero, and otherwise a typed record. */
typedef struct zoe_queue_event {
    uint32_t tag;
    zoe_record_header header;
    const uint64_t *fields;
    const uint8_t *text;
} zoe_queue_event;

static inline uint64_t zoe_read_ticks(void) {
    if (ZOE_DETAIL_LIKELY(zoe_global_client.uses_counter)) {
#if defined(ZOE_DETAIL_HAS_COUNTER)
        return zoe_inline_read_counter();
#else
        return zoe_os_read_counter();
#endif
    }
    return (uint64_t)zoe_os_get_time_ns();
}

static inline size_t zoe_count_event_words(const zoe_queue_event *event) {
    return event->tag ? 1 : zoe_count_record_words(event->header);
}

/* Whether `thread` may append to its block without the slow path. */
static inline bool zoe_is_ready(const zoe_thread *thread) {
    return __atomic_load_n(&thread->state.mode, __ATOMIC_RELAXED) == ZOE_THREAD_READY &&
           __atomic_load_n(&thread->state.access->is_recording, __ATOMIC_RELAXED);
}

/* Packs `header` in a register. Loading a struct that was just stored member by member would stall
 * on store forwarding. */
static inline uint64_t zoe_pack_record_header(zoe_record_header header) {
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first member is the low byte");
    return header.type | (uint64_t)header.field_count << 8 | (uint64_t)header.text_size << 32;
}

/* False if `block` is full. Consecutive events may share `*ticks`: the clock is read into it only
 * if it is 0 and the event needs a timestamp. */
ZOE_DETAIL_INLINE bool zoe_append_to_block(zoe_block *block, const zoe_queue_event *event,
                                           uint64_t *ticks) {
    size_t used = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
    size_t end = used + zoe_count_event_words(event);
    if (ZOE_UNLIKELY(end > ZOE_BLOCK_WORDS)) {
        return false;
    }
    if (!*ticks && !zoe_is_zone_detail(event->header.type)) {
        *ticks = zoe_read_ticks();
    }
    uint64_t *words = block->words + used;
    for (size_t offset_from_end = 0; offset_from_end < end - used;
         offset_from_end += ZOE_CACHE_LINE_WORDS) {
        zoe_inline_prefetch(block, end + ZOE_PREFETCH_WORDS - offset_from_end);
    }
    words[0] = *ticks << ZOE_TAG_BITS | event->tag;
    if (!event->tag) {
        words[1] = zoe_pack_record_header(event->header);
#pragma GCC unroll 16
        for (size_t i = 0; i < event->header.field_count; i++) {
            words[2 + i] = event->fields[i];
        }
        if (event->header.text_size) {
            memcpy(words + 2 + event->header.field_count, event->text, event->header.text_size);
        }
    }
    ZOE_DETAIL_STORE(&block->used, (uint32_t)end);
    return true;
}

/* The fast path of zoe_emit. False, with nothing written, if the slow path is needed. */
ZOE_DETAIL_INLINE bool zoe_try_append_record(zoe_record_type type, const uint64_t *fields,
                                             uint8_t field_count, zoe_slice text, uint64_t *ticks) {
    zoe_thread *thread = &zoe_detail_thread;
    bool is_written = ZOE_DETAIL_LIKELY(zoe_is_ready(thread)) && text.size <= ZOE_MAX_TEXT;
    if (is_written) {
        zoe_thread_set_mode(ZOE_THREAD_BUSY);
        zoe_queue_event record = {
            0, {(uint8_t)type, field_count, 0, (uint32_t)text.size}, fields, text.data};
        is_written = zoe_append_to_block(thread->state.block, &record, ticks);
        zoe_thread_set_mode(ZOE_THREAD_READY);
    }
    return is_written;
}

/* zoe_emit, with its fast path inlined. `ticks` is nullptr, or as for zoe_append_to_block; the slow
 * path reads the clock itself, and zeroes `*ticks`. */
ZOE_DETAIL_INLINE void zoe_emit_inline(zoe_record_type type, const uint64_t *fields,
                                       uint8_t field_count, zoe_slice text, zoe_pause_policy policy,
                                       uint64_t *ticks) {
    uint64_t own_ticks = 0;
    ticks = ticks ? ticks : &own_ticks;
    if (ZOE_UNLIKELY(!zoe_try_append_record(type, fields, field_count, text, ticks))) {
        /* With a copy here, the fast path can hold the fields in registers. */
        uint64_t copy[ZOE_RECORD_FIELDS];
        for (size_t i = 0; i < field_count; i++) {
            copy[i] = fields[i];
        }
        zoe_emit(type, field_count ? copy : nullptr, field_count, text, policy);
        *ticks = 0;
    }
}

/* False for an event that interrupts another, or that the profiler itself caused. */
bool zoe_may_enter(zoe_thread *thread);
/* `thread` must be in ZOE_THREAD_BUSY. False, with the event counted as lost, if the queue is full.
 */
bool zoe_write_event(zoe_thread *thread, const zoe_queue_event *event);
/* Ends ZOE_THREAD_BUSY. */
void zoe_leave_event(const zoe_thread *thread, zoe_phase phase);
/* The thread-exit callback: marks the calling thread's slot as exited. */
void zoe_leave_queue(void);

#endif

/* The drain's inner loop: the fast path from queue words to zone events. It is bound by its stores,
 * so a zone with no children never touches the stack. */
#include <zoe/zoe.h>

#include "core/encoder/encoder_state.h"
#include "core/format/deltas.h"
#include "core/os/assert.h"

static constexpr size_t PREFETCH_WORDS = 256;

/* The loop's constants. */
typedef struct batch_limits {
    zoe_encoder *encoder;
    const zoe_level_state *min_level,
        *max_level;    /* `min_level` cannot end here, and `max_level` cannot have a child */
    uint64_t max_word; /* the latest time that a long delta may reach, as an end word */
} batch_limits;

/* The loop's variables, which are few enough to stay in registers. */
typedef struct batch_cursor {
    const uint64_t *word;
    uint8_t *tags, *begins, *ends;
    uint64_t previous_word; /* the time of the last event, as an end word */
    uint64_t elapsed;       /* the same in fixed-point nanoseconds from the run's start */
    zoe_level_state *top;
    int64_t children_ns; /* of `top` */
    uint32_t next_index;
} batch_cursor;

static uint8_t *get_section_end(const zoe_buffer *section) {
    return section->items + section->count;
}

static void set_section_end(zoe_buffer *section, const uint8_t *end) {
    section->count = (size_t)(end - section->items);
}

ZOE_ALWAYS_INLINE int64_t get_elapsed_ns(const batch_cursor *cursor) {
    return (int64_t)(cursor->elapsed >> ZOE_TICK_SCALE_BITS);
}

/* Returns false if `delta` leads past `max_word`, as a negative delta does. */
ZOE_ALWAYS_INLINE bool put_delta(const batch_limits *limits, batch_cursor *cursor, uint8_t **heads,
                                 uint64_t delta) {
    uint8_t head = (uint8_t)delta;
    if (ZOE_UNLIKELY(delta >= ZOE_DELTA_PAGED)) {
        uint64_t remaining = limits->max_word - cursor->previous_word;
        if (delta > remaining >> ZOE_TAG_BITS || (int64_t)remaining < 0) {
            return false;
        }
        zoe_buffer *long_deltas = &limits->encoder->sections[ZOE_SECTION_LONG_DELTAS];
        uint8_t *end = get_section_end(long_deltas);
        head = zoe_delta_store(delta, &end);
        set_section_end(long_deltas, end);
    }
    *(*heads)++ = head;
    cursor->elapsed += delta * limits->encoder->timebase.tick_scale;
    return true;
}

/* Adds a zone that has just ended, of duration `time_ns`, to its parent and to `run.longest`. */
ZOE_ALWAYS_INLINE void add_child(zoe_encoder *encoder, batch_cursor *cursor, uint32_t site,
                                 int64_t time_ns) {
    cursor->children_ns += time_ns;
    if (ZOE_UNLIKELY(time_ns > encoder->longest_ns)) {
        int64_t end_ns = encoder->run.start_ns + get_elapsed_ns(cursor);
        uint32_t depth = (uint32_t)(cursor->top - encoder->active_thread->stack.items);
        encoder->longest_ns = time_ns;
        encoder->run.longest = (zoe_zone){end_ns - time_ns, end_ns, 0, site, depth};
    }
}

ZOE_ALWAYS_INLINE bool put_end(const batch_limits *limits, batch_cursor *cursor, uint64_t delta) {
    if (ZOE_UNLIKELY(cursor->top == limits->min_level) ||
        ZOE_UNLIKELY(cursor->top->zone.unrecorded) ||
        ZOE_UNLIKELY(!put_delta(limits, cursor, &cursor->ends, delta))) {
        return false;
    }
    const zoe_open_zone *ended = &(cursor->top--)->zone;
    cursor->children_ns = cursor->top->zone.children_ns;
    add_child(limits->encoder, cursor, ended->site,
              limits->encoder->run.start_ns + get_elapsed_ns(cursor) - ended->start_ns);
    return true;
}

/* Writes `tag`, and then speculatively an end tag, which the caller commits by advancing `tags`. */
ZOE_ALWAYS_INLINE void put_tag(batch_cursor *cursor, uint32_t tag) {
    if (ZOE_UNLIKELY(tag > 0x7f)) {
        cursor->tags = zoe_store_varint(cursor->tags, tag);
        *cursor->tags = ZOE_TAG_END;
    } else {
        memcpy(cursor->tags++, &(uint16_t){(uint16_t)(tag | ZOE_TAG_END << 8)}, 2);
    }
}

/* Encodes one event, or a begin and `next` if that is its end. Returns false if it consumes
 * none. */
ZOE_ALWAYS_INLINE bool put_event(const batch_limits *limits, batch_cursor *cursor, uint64_t next) {
    const uint8_t *wait_kinds = limits->encoder->wait_kinds;
    uint64_t word = *cursor->word, delta = (word - cursor->previous_word) >> ZOE_TAG_BITS;
    uint32_t tag = word & ZOE_TAG_MASK, site = tag >> 1;
    if (!ZOE_UNLIKELY(tag & ZOE_TAG_END)) {
        if (ZOE_UNLIKELY(wait_kinds[site]) || ZOE_UNLIKELY(cursor->top == limits->max_level) ||
            ZOE_UNLIKELY(!put_delta(limits, cursor, &cursor->begins, delta))) {
            return false;
        }
    } else if (ZOE_UNLIKELY(site)) {
        if (wait_kinds[site] || !put_end(limits, cursor, delta)) {
            return false;
        }
    } else {
        if (ZOE_UNLIKELY(!put_end(limits, cursor, delta))) {
            return false;
        }
        *cursor->tags++ = ZOE_TAG_END;
        cursor->previous_word = *cursor->word++;
        return true;
    }
    put_tag(cursor, tag);
    cursor->previous_word = word - tag + ZOE_TAG_END;
    cursor->next_index++;
    int64_t start_ns = get_elapsed_ns(cursor);

    /* The rotation moves the tag bits to the top, so put_delta rejects any `next` but an end. */
    delta = next - cursor->previous_word;
    if (ZOE_UNLIKELY(!put_delta(limits, cursor, &cursor->ends,
                                delta >> ZOE_TAG_BITS | delta << (64 - ZOE_TAG_BITS)))) {
        cursor->top->zone.children_ns = cursor->children_ns;
        cursor->children_ns = 0;
        *++cursor->top = (zoe_level_state){{limits->encoder->run.start_ns + start_ns, 0, site, 0},
                                           cursor->next_index - 1};
        cursor->word++;
        return true;
    }
    cursor->tags++;
    cursor->previous_word = next;
    cursor->word += 2;
    add_child(limits->encoder, cursor, site, get_elapsed_ns(cursor) - start_ns);
    return true;
}

static uint64_t make_end_word(const zoe_encoder *encoder, uint64_t ticks) {
    return (encoder->run_start_ticks + ticks) << ZOE_TAG_BITS | ZOE_TAG_END;
}

/* Returns the innermost level whose end needs the slow path: a wait, or a fiber's slice. */
static size_t get_guarded_level(const zoe_encoder_thread_state *thread_state) {
    size_t resumed = thread_state->resumed.count
                         ? thread_state->resumed.items[thread_state->resumed.count - 1].level
                         : 0;
    return ZOE_MAX(thread_state->wait_level, ZOE_MIN(resumed, thread_state->stack.count - 1));
}

size_t zoe_encoder_add_zone_batch(zoe_encoder *encoder, const uint64_t *words, size_t count,
                                  uint64_t latest_ticks) {
    ZOE_ASSERT(encoder->active_thread && count > 0);
    zoe_encoder_thread_state *thread_state = encoder->active_thread;
    zoe_buffer *sections = encoder->sections;
    const batch_limits limits = {
        encoder, thread_state->stack.items + get_guarded_level(thread_state),
        thread_state->stack.items + ZOE_MIN(thread_state->stack.capacity - 1, ZOE_MAX_DEPTH),
        make_end_word(encoder, latest_ticks)};
    batch_cursor cursor = {words,
                           get_section_end(&sections[ZOE_SECTION_TAGS]),
                           get_section_end(&sections[ZOE_SECTION_BEGIN_DELTAS]),
                           get_section_end(&sections[ZOE_SECTION_END_DELTAS]),
                           make_end_word(encoder, encoder->zone_ticks),
                           encoder->zone_ticks * encoder->timebase.tick_scale,
                           zoe_encoder_get_top_level(thread_state),
                           zoe_encoder_get_top_level(thread_state)->zone.children_ns,
                           encoder->run.before_count + encoder->run.begun};

    const uint64_t *last = words + count - 1;
    while (cursor.word < last && put_event(&limits, &cursor, cursor.word[1])) {
        /* The words are in another core's cache. */
        __builtin_prefetch(cursor.word + PREFETCH_WORDS);
    }
    if (cursor.word == last) {
        put_event(&limits, &cursor, 0);
    }

    size_t consumed_count = (size_t)(cursor.word - words);
    set_section_end(&sections[ZOE_SECTION_TAGS], cursor.tags);
    set_section_end(&sections[ZOE_SECTION_BEGIN_DELTAS], cursor.begins);
    set_section_end(&sections[ZOE_SECTION_END_DELTAS], cursor.ends);
    cursor.top->zone.children_ns = cursor.children_ns;
    thread_state->stack.count = (size_t)(cursor.top - thread_state->stack.items) + 1;
    if (consumed_count && (cursor.word[-1] & ZOE_TAG_MASK) == ZOE_TAG_END) {
        uint32_t leaf = consumed_count > 1 ? (cursor.word[-2] & ZOE_TAG_MASK) >> 1 : 0;
        thread_state->last_ended_site = leaf ? leaf : cursor.top[1].zone.site;
    }
    encoder->run.begun = cursor.next_index - encoder->run.before_count;
    encoder->run.zone_events += (uint32_t)consumed_count;
    encoder->directory.events += consumed_count;
    encoder->zone_ticks = (cursor.previous_word - make_end_word(encoder, 0)) >> ZOE_TAG_BITS;
    zoe_encoder_extend_run(encoder, encoder->zone_ticks);
    return consumed_count;
}

size_t zoe_encoder_add_queue_words(zoe_encoder *encoder, zoe_encoder_thread *thread,
                                   const uint64_t *words, size_t count, uint64_t end_ticks) {
    int64_t max_ticks =
        ZOE_MIN((int64_t)(end_ticks - encoder->run_start_ticks), (int64_t)encoder->max_run_ticks);
    if (encoder->active_thread != (zoe_encoder_thread_state *)thread || !encoder->run_is_timed ||
        max_ticks < (int64_t)encoder->zone_ticks ||
        encoder->directory.events >= ZOE_CHUNK_EVENTS_LIMIT) {
        return 0;
    }
    /* Short deltas are not checked against `max_ticks`, so half of the remaining time is reserved
     * for them. */
    count =
        ZOE_MIN(count, ((uint64_t)max_ticks - encoder->zone_ticks) / (2 * (size_t)ZOE_DELTA_PAGED));
    count = ZOE_MIN(count, ZOE_CHUNK_EVENTS_LIMIT - encoder->directory.events);
    size_t consumed_count =
        count ? zoe_encoder_add_zone_batch(encoder, words, count,
                                           (uint64_t)max_ticks - count * ZOE_DELTA_PAGED)
              : 0;
    thread->position += consumed_count;
    return consumed_count;
}

/* The loop that decodes a run's zone events. It bounds the speed of every report, so it is inlined
 * into its callers with their visitors, and a zone with no children takes no branch. Callers that
 * are not speed-critical use zoe_events_read_zones. */
#ifndef ZOE_CORE_FORMAT_ZONE_DECODER_H
#define ZOE_CORE_FORMAT_ZONE_DECODER_H

#include <stdckdint.h>

#include "core/format/definitions.h"
#include "core/format/deltas.h"
#include "core/format/events.h"

/* Pass these cursors to zoe_walk_zones for each of a chunk's runs, in order, until one fails. Each
 * buffer has the capacity for the chunk's worst case, so bounds are checked only after a run. */
typedef struct zoe_zone_streams {
    zoe_cursor tags, begins, ends, long_deltas;
} zoe_zone_streams;

bool zoe_events_open_zone_streams(zoe_events *events, zoe_zone_streams *streams);

/* Times are relative to the start of the run, and ascend unless zoe_walk_zones returns false.
 * `depth` is the zone's own, below ZOE_MAX_DEPTH. A visitor returns false to abort with a
 * failure. */
typedef bool zoe_begin_visitor(void *context, size_t depth, uint32_t site, int64_t start_ns);
typedef bool zoe_end_visitor(void *context, size_t depth, int64_t end_ns);
/* Replaces a begin and an end, for most zones that have no children. */
typedef bool zoe_leaf_visitor(void *context, size_t depth, uint32_t site, int64_t start_ns,
                              int64_t end_ns);

/* Selects the fastest load function for the end deltas of a chunk's leaves. All give the same
 * deltas. */
typedef enum zoe_delta_distribution {
    ZOE_DELTAS_SHORT,
    ZOE_DELTAS_MIXED,
    ZOE_DELTAS_LONG,
} zoe_delta_distribution;

static inline zoe_delta_distribution zoe_classify_deltas(const zoe_zone_streams *streams) {
    size_t long_bytes = zoe_cursor_get_remaining(&streams->long_deltas),
           end_count = zoe_cursor_get_remaining(&streams->ends);
    return long_bytes > end_count        ? ZOE_DELTAS_LONG
           : long_bytes > end_count / 16 ? ZOE_DELTAS_MIXED
                                         : ZOE_DELTAS_SHORT;
}

/* Decodes a multi-byte tag whose first byte is `low`. A tag of over three bytes decodes out of
 * range. */
ZOE_ALWAYS_INLINE uint32_t zoe_read_long_tag(uint32_t low, const uint8_t **tags) {
    uint32_t tag = (low ^ 1u << 7) | (uint32_t)*(*tags)++ << 7;
    return ZOE_UNLIKELY(tag >> 14) ? (tag ^ 1u << 14) | (uint32_t)*(*tags)++ << 14 : tag;
}

/* `open_count` receives the number of zones that are open after `run`. Returns false if it is
 * damaged. */
ZOE_ALWAYS_INLINE bool zoe_walk_zones(const zoe_run *run, uint64_t scale, zoe_zone_streams *streams,
                                      zoe_delta_distribution distribution, size_t *open_count,
                                      void *context, zoe_begin_visitor *begin, zoe_end_visitor *end,
                                      zoe_leaf_visitor *leaf) {
    const uint8_t *tags = streams->tags.position, *begins = streams->begins.position,
                  *ends = streams->ends.position;
    const uint8_t **long_deltas = &streams->long_deltas.position;
    size_t depth = run->before_count;
    uint64_t ticks = 0;
    for (size_t remaining = run->zone_events; remaining;) {
        uint32_t tag = *tags++;
        if (ZOE_UNLIKELY(tag > 0x7f) &&
            ZOE_UNLIKELY((tag = zoe_read_long_tag(tag, &tags)) >= 2 * ZOE_MAX_DEFINITIONS)) {
            return false;
        }
        remaining--;
        int64_t time_ns;
        if (ZOE_UNLIKELY(tag & 1)) {
            ticks += zoe_delta_load(*ends++, long_deltas);
            time_ns = (int64_t)(ticks * scale >> ZOE_TICK_SCALE_BITS);
            if (ZOE_UNLIKELY(!depth) || ZOE_UNLIKELY(!end(context, --depth, time_ns))) {
                return false;
            }
            if (!ZOE_UNLIKELY(tag != 1)) {
                continue;
            }
        } else {
            if (ZOE_UNLIKELY(depth == ZOE_MAX_DEPTH)) {
                return false;
            }
            ticks += zoe_delta_load(*begins++, long_deltas);
            time_ns = (int64_t)(ticks * scale >> ZOE_TICK_SCALE_BITS);
        }
        if (ZOE_UNLIKELY(!remaining) || ZOE_UNLIKELY(*tags != 1)) {
            if (ZOE_UNLIKELY(!begin(context, depth++, tag >> 1, time_ns))) {
                return false;
            }
            continue;
        }
        tags++;
        remaining--;
        ticks += distribution == ZOE_DELTAS_LONG    ? zoe_delta_load_long(*ends++, long_deltas)
                 : distribution == ZOE_DELTAS_MIXED ? zoe_delta_load_mixed(*ends++, long_deltas)
                                                    : zoe_delta_load(*ends++, long_deltas);
        if (!leaf(context, depth, tag >> 1, time_ns,
                  (int64_t)(ticks * scale >> ZOE_TICK_SCALE_BITS))) {
            return false;
        }
    }
    streams->tags.position = tags;
    streams->begins.position = begins;
    streams->ends.position = ends;
    *open_count = depth;
    uint64_t product;
    return tags <= streams->tags.end && begins <= streams->begins.end &&
           ends <= streams->ends.end && *long_deltas <= streams->long_deltas.end &&
           ticks < ZOE_MAX_DELTA && !ckd_mul(&product, ticks, scale) &&
           (int64_t)(product >> ZOE_TICK_SCALE_BITS) <= run->end_ns - run->start_ns;
}

#endif

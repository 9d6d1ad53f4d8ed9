/* Finds a zone's detail records: its texts, value, colour and slice. They may be in any chunk that
 * the zone overlaps, so a reader of a range must search outside it for zones that cross its
 * boundaries. Any thread may call these, with its own loader. */
#ifndef ZOE_CAPTURE_DETAILS_H
#define ZOE_CAPTURE_DETAILS_H

#include "core/base/map.h"
#include "core/format/job_records.h"
#include "tool/capture/capture.h"

#define ZOE_DETAIL_RECORDS                                                          \
    (ZOE_RECORD_BIT(ZOE_RECORD_ZONE_TEXT) | ZOE_RECORD_BIT(ZOE_RECORD_ZONE_VALUE) | \
     ZOE_RECORD_BIT(ZOE_RECORD_ZONE_COLOR) | ZOE_RECORD_BIT(ZOE_RECORD_SLICE))

/* Identifies a zone within a capture, and is the same in every run. */
static inline uint64_t zoe_make_zone_key(uint32_t stream, uint32_t thread, uint32_t depth,
                                         int64_t start_ns) {
    return zoe_hash_u64(zoe_hash_u64((uint64_t)stream << 32 | thread) + depth) + (uint64_t)start_ns;
}

/* How many of the zones that are open before a run stay open throughout. */
uint32_t zoe_run_get_min_depth(const zoe_directory *directory, const zoe_run *run);

/* The key of the zone of `record`. The chunk's zones are decoded only if that zone began in the
 * record's run. False if the record is in no zone, or the zones are damaged. */
bool zoe_record_get_zone_key(uint32_t stream, zoe_events *events, const zoe_record *record,
                             uint64_t *key);

typedef struct zoe_detail_search {
    const zoe_map *zones; /* by zoe_make_zone_key, with any value but 0 */
    void (*visit)(void *context, uint64_t key, const zoe_run *run, const zoe_record *record);
    void *context;
    /* The index lists only zones that span runs. This is the start of a requested zone that does
     * not, or nullptr. */
    const int64_t *inner_start_ns;
} zoe_detail_search;

/* Visits the details of `search->zones` in the current chunk of `iterator`. The index rules out
 * most chunks. */
void zoe_search_details(const zoe_detail_search *search, zoe_chunk_iterator *iterator,
                        const zoe_chunk_entry *entry, zoe_chunk_loader *loader);

#endif

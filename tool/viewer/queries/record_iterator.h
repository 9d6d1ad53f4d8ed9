/* Iterates over the records of `types` in the chunks that overlap a time range. Set the first group
 * of members, and zero the rest. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_RECORD_ITERATOR_H
#define ZOE_TOOL_VIEWER_QUERIES_RECORD_ITERATOR_H

#include "tool/analysis/scan/scan.h"

typedef struct zoe_record_iterator {
    zoe_chunk_iterator chunks;
    uint64_t types; /* a ZOE_RECORD_BIT for each */
    unsigned parts; /* ZOE_LOAD_* flags to load in addition to the records */

    zoe_chunk_entry entry; /* `entry` and `loader` hold the current record's chunk */
    zoe_chunk_loader loader;
    zoe_record_reader reader;
    bool has_reader;
} zoe_record_iterator;

bool zoe_record_iterator_next(zoe_record_iterator *iterator, zoe_record *record);
void zoe_record_iterator_free(zoe_record_iterator *iterator);

static inline const zoe_run *zoe_record_iterator_get_run(const zoe_record_iterator *iterator,
                                                         const zoe_record *record) {
    return &iterator->loader.events.directory.runs.items[record->run];
}

#endif

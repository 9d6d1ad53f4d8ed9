/* An external merge sort: sorted blocks go to a temporary file in TMPDIR, and are merged as they
 * are read back. One thread at a time may use it. Zero-initialize it. */
#ifndef ZOE_CAPTURE_SORTER_H
#define ZOE_CAPTURE_SORTER_H

#include <stdio.h>

#include "core/base/array.h"
#include "core/base/bytes.h"
#include "core/os/error.h"

/* Records are sorted by group, time and rank; the sort is stable. */
typedef struct zoe_sort_key {
    int64_t time_ns;
    int64_t rank;
    uint32_t group;
    uint32_t size; /* of the record's bytes; the sorter sets it */
} zoe_sort_key;

typedef struct zoe_sorter {
    ZOE_ARRAY(struct zoe_sort_entry) entries; /* the block being filled */
    zoe_buffer records;
    zoe_buffer sorted;
    FILE *spill;
    uint64_t spill_size;
    zoe_sort_key last_spilled;
    ZOE_ARRAY(struct zoe_sort_block) blocks;
    ZOE_ARRAY(struct zoe_sort_block *) heap;
    bool reading;
    zoe_os_error error; /* the first one */
} zoe_sorter;

/* Copies the record. */
void zoe_sorter_add(zoe_sorter *sorter, zoe_sort_key key, zoe_slice record);
/* Nothing may be added after the first call. `record` is valid until the next call. False at the
 * end, or on an error. */
bool zoe_sorter_read_next(zoe_sorter *sorter, zoe_sort_key *key, zoe_slice *record);
void zoe_sorter_free(zoe_sorter *sorter);

#endif

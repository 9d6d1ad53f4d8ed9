/* Each worker's call tree and per-name histograms, built on the steps of
 * core/statistics/zone_accumulator.h, and then merged into a profile. */
#ifndef ZOE_TOOL_ANALYSIS_ZONES_ACCUMULATOR_H
#define ZOE_TOOL_ANALYSIS_ZONES_ACCUMULATOR_H

#include "core/base/map.h"
#include "core/os/thread.h"
#include "core/statistics/zone_accumulator.h"
#include "tool/analysis/scan/scan.h"
#include "tool/analysis/zones/profile.h"

/* What the workers share. */
typedef struct zoe_shared_context {
    const zoe_scope *scope;
    zoe_profile *profile; /* while workers run, only the calling thread uses it */
    zoe_mutex mutex;
    uint32_t *row_by_key; /* the id of a row, from 1 in order of first use; or 0 */
    uint32_t row_count;
    size_t name_limit;       /* above every key and id */
    size_t site_limit;       /* of all streams together */
    uint32_t histograms;     /* rows with ids up to this start with a histogram */
    zoe_map group_by_thread; /* by stream and thread: 1 + the group, if it is in the scope */
} zoe_shared_context;

/* All zones of one name and kind. */
typedef struct zoe_accumulator_row {
    zoe_zone_recursion recursion;
    zoe_histogram times; /* `count` and `total` are recomputed from the nodes in the merge */
    bool seen;
    bool has_histogram;
    uint8_t kind;
    zoe_zone_instance worst;
} zoe_accumulator_row;

/* One site under one parent. Past the limits of the tree, the parent is ZOE_OFF_TREE. */
typedef struct zoe_accumulator_node {
    /* First, so that a level's `sums` converts to its node. `total_ns` covers complete calls, and
     * `children_ns` covers `clipped_ns` too. */
    zoe_zone_sums sums;
    zoe_accumulator_row *row; /* nullptr for a root */
    uint32_t id;              /* the `parent` of its children */
    uint32_t parent;
    uint32_t site;
    uint32_t stream;
    uint64_t clipped_ns; /* the correction to `total_ns` for clipping calls to the scope */
    uint64_t suspended_ns;
    uint64_t allocations;
    uint64_t allocated_bytes;
    uint32_t open;
    uint16_t short_duration_ns; /* shorter calls are only counted, in `short_call_counts` */
    uint16_t table;             /* an index into `short_call_counts`, or 0 */
    uint32_t merged; /* its node in the profile, once it has one. For a root: 1 + its group. */
} zoe_accumulator_node;

/* A flag on a stream's index. */
#define ZOE_OFF_TREE 0x80000000u

/* The node that a site last resolved to. Most sites always have the same parent. */
typedef struct zoe_accumulator_cache_entry {
    uint32_t parent;
    uint16_t short_duration_ns, table; /* the node's */
    zoe_accumulator_node *node;
} zoe_accumulator_cache_entry;

/* Only short calls can be very numerous. The first nodes with many get a table that counts them by
 * exact duration, from which zoe_accumulator_finalize derives the sums. */
#define ZOE_SHORT_DURATION_NS 512
#define ZOE_SHORT_DURATION_TABLES 256

typedef struct zoe_accumulator {
    zoe_shared_context *shared;
    /* Reserved in full, so that pointers into them stay valid. */
    zoe_accumulator_row *rows;   /* by the id of the name */
    zoe_accumulator_node *nodes; /* by id, from 1 */
    zoe_zone_level *levels;
    zoe_accumulator_cache_entry *cache;                   /* by site */
    uint64_t (*short_call_counts)[ZOE_SHORT_DURATION_NS]; /* from 1 */
    size_t node_limit;
    size_t buckets; /* in all its histograms */
    uint32_t node_count;
    uint16_t table_count;
    bool failed; /* memory ran out */

    /* Of the zones that are being added. */
    uint32_t stream;
    uint32_t thread;
    int64_t origin_ns;
    uint64_t *pending_counter; /* the bucket with a deferred increment, or `dummy_counter` */
    uint64_t dummy_counter;

    zoe_map children; /* by parent and site; roots by 0 and group */
    ZOE_ARRAY(zoe_accumulator_node *) node_by_zone;
    zoe_zone_slices slices;
} zoe_accumulator;

bool zoe_accumulator_init(zoe_accumulator *accumulator, zoe_shared_context *shared);
/* Frees `cache` and `children`, which the merge does not need. */
void zoe_accumulator_free_lookups(zoe_accumulator *accumulator);
void zoe_accumulator_free(zoe_accumulator *accumulator);

/* These create the node if needed, and return nullptr when memory runs out. `depth` counts from 0.
 */
zoe_accumulator_node *zoe_accumulator_get_root(zoe_accumulator *accumulator, uint32_t group);
zoe_accumulator_node *zoe_accumulator_get_child(zoe_accumulator *accumulator, uint32_t parent,
                                                uint32_t depth, uint32_t stream, uint32_t site,
                                                zoe_row_kind kind);
/* Adds to a row's histogram and extremes. */
bool zoe_accumulator_add_duration(zoe_accumulator *accumulator, zoe_accumulator_row *row,
                                  int64_t time_ns, zoe_zone_instance instance);

/* A visitor for zoe_scan_zones with `undecoded` set, which adds the complete calls that end in the
 * scope. */
bool zoe_accumulator_add_chunk(void *context, const zoe_chunk_entry *entry, zoe_events *events);
/* Subtracts the time that those calls spent before the scope, and adds the zones that outlast it.
 */
bool zoe_accumulator_clip_to_scope(zoe_accumulator *accumulator);
/* Adds `short_call_counts` to the sums. Call it after the last chunk. */
bool zoe_accumulator_finalize(zoe_accumulator *accumulator);
/* Adds the GPU spans, and fills in the profile's queues. */
bool zoe_accumulator_add_spans(void *accumulator);

/* Fills in the profile's thread groups and `shared->group_by_thread`. */
bool zoe_group_threads(zoe_shared_context *shared);
/* Fills in the profile's rows and nodes, and frees `accumulators`. */
bool zoe_merge_accumulators(zoe_shared_context *shared, zoe_accumulator *accumulators,
                            size_t count);
/* Computes the missing histograms of the first ZOE_PROFILE_HISTOGRAMS rows. */
bool zoe_complete_histograms(const zoe_scope *scope, zoe_profile *profile);

#endif

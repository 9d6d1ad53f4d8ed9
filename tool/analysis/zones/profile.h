/* Where the time went: the call tree and a flat table, for CPU zones and GPU spans.
 *
 * A CPU zone adds the time that it spent inside the scope, and is a call if it ended there. One
 * that outlasts the scope, or never ended, is open. A GPU span counts entirely or not at all. */
#ifndef ZOE_TOOL_ANALYSIS_ZONES_PROFILE_H
#define ZOE_TOOL_ANALYSIS_ZONES_PROFILE_H

#include "core/statistics/summary.h"
#include "tool/analysis/scan/scope.h"

/* With more names than this, only those with the most self time are guaranteed a histogram. */
#define ZOE_PROFILE_HISTOGRAMS 2048
/* The tree stops at this depth, and at about this many nodes. The flat table has no limit. */
#define ZOE_TREE_DEPTH 128
#define ZOE_TREE_NODES 65536

typedef enum zoe_row_kind {
    ZOE_KIND_CPU,
    ZOE_KIND_GPU,
} zoe_row_kind;

static inline const char *zoe_get_zone_kind_name(uint32_t kind) {
    return kind == ZOE_KIND_GPU ? "gpu" : "cpu";
}

/* A row's unique key in one capture, from its name index and kind. */
static inline uint32_t zoe_make_row_key(uint32_t name, uint32_t kind) {
    return 2 * name + kind;
}

static inline uint32_t zoe_get_site_row_key(const zoe_scope *scope, uint32_t stream, uint32_t site,
                                            uint32_t kind) {
    return zoe_make_row_key(zoe_get_site_name_index(zoe_scope_get_stream(scope, stream), site),
                            kind);
}

static inline size_t zoe_count_row_keys(const zoe_capture *capture) {
    return 2 * ZOE_MAX(capture->names.count, 1);
}

typedef struct zoe_totals {
    uint64_t count;
    uint64_t open;
    int64_t total_ns;
    int64_t self_ns;
    uint64_t allocations; /* made directly inside it; in the tree, inside its children too */
    uint64_t allocated_bytes;
    int64_t suspended_ns; /* how long its calls waited on fibers, which is not in `total_ns` */
} zoe_totals;

/* One call. It lasted the `max` of its row's times. */
typedef struct zoe_zone_instance {
    int64_t start_ns;
    uint32_t stream;
    uint32_t track; /* a thread as in zoe_run, or a TRACK definition */
    uint32_t site;
} zoe_zone_instance;

/* All zones of one name and kind. */
typedef struct zoe_zone_row {
    const char *name;
    uint32_t key; /* its zoe_make_row_key */
    uint32_t kind;
    uint32_t node;       /* where in the tree it has the most self time, or 0 */
    zoe_totals totals;   /* time inside a zone of the same name is in `total_ns` only once */
    zoe_histogram times; /* of complete calls; coarse. It may have no buckets. */
    zoe_zone_instance worst;
} zoe_zone_row;

/* Threads whose names differ only in a number at the end, or one GPU queue. */
typedef struct zoe_track_group {
    char *name; /* "worker *" for several names */
    uint32_t kind;
    uint32_t stream;
    uint32_t threads;
    uint32_t max_concurrent; /* of its threads, at one time */
    uint32_t node;           /* its root, whose total is the time that was measured */
    bool marks_frames;
    int64_t wall_ns; /* the scope's time in that process, times `max_concurrent` */
} zoe_track_group;

/* Links are indices into the profile's nodes, where 0 is none. */
typedef struct zoe_tree_node {
    const char *name;
    uint32_t group;
    uint32_t site; /* of its group's stream; 0 for a root */
    uint32_t parent;
    uint32_t first_child;
    uint32_t next_sibling;
    uint16_t depth; /* a root has 0 */
    zoe_totals totals;
} zoe_tree_node;

/* A GPU queue, with its clock error and lost spans. */
typedef struct zoe_queue_row {
    uint32_t stream;
    uint32_t track;
    const char *name;
    const char *api;
    const char *device;
    uint64_t spans;
    int64_t max_error_ns;
    int64_t total_error_ns;
    uint64_t reanchored;
    uint64_t disjoint;
    uint64_t unmatched;
    uint64_t dropped; /* these three are not among `spans` */
    uint64_t invalid;
    uint64_t unfinished;
} zoe_queue_row;

typedef struct zoe_profile {
    ZOE_ARRAY(zoe_zone_row) rows;      /* by self time */
    ZOE_ARRAY(zoe_track_group) groups; /* the thread that marks frames, other threads, queues */
    ZOE_ARRAY(zoe_tree_node) nodes;    /* children by total time */
    ZOE_ARRAY(zoe_queue_row) queues;
    bool is_tree_truncated;
} zoe_profile;

typedef enum zoe_profile_detail {
    ZOE_PROFILE_FULL,
    ZOE_PROFILE_NO_HISTOGRAMS,
} zoe_profile_detail;

/* It uses a second thread where there is enough to read. With a pattern for names, the tree keeps
 * the zones that match, those inside them and the paths to them. */
[[nodiscard]] bool zoe_analyze_zones(const zoe_scope *scope, zoe_profile_detail detail,
                                     zoe_profile *profile);
void zoe_profile_free(zoe_profile *profile);

typedef enum zoe_sort_order {
    ZOE_BY_SELF,
    ZOE_BY_TOTAL,
    ZOE_BY_CALLS,
    ZOE_BY_MEAN,
    ZOE_BY_MAX, /* in the tree, by total */
    ZOE_BY_BYTES,
    ZOE_BY_NAME,
} zoe_sort_order;

void zoe_profile_sort_rows(zoe_profile *profile, zoe_sort_order order);
bool zoe_profile_sort_tree(zoe_profile *profile, zoe_sort_order order);

/* The node after this one in its tree, parents first, or 0. With `descend` false, it skips the
 * node's children. */
uint32_t zoe_tree_get_next(const zoe_profile *profile, uint32_t node, bool descend);
/* nullptr if there is none. */
const zoe_zone_row *zoe_profile_find(const zoe_profile *profile, const char *name, uint32_t kind);
/* The mean duration of complete calls. */
int64_t zoe_row_get_mean_ns(const zoe_zone_row *row);
/* The source location and style of a row's longest call. */
zoe_site_info zoe_row_get_site(const zoe_capture *capture, const zoe_zone_row *row);

#endif
